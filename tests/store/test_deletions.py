import pytest
from sqlalchemy import delete
from store.samples import at, message

from sayback.events import Feedback, Shown
from sayback.store.tables import marks


@pytest.mark.parametrize(
    ("change", "is_removal"),
    [
        ({"deleted": True}, True),
        ({"text": "goodbye", "edited": at(1)}, True),
        ({"subject": "other", "edited": at(1)}, True),
        ({"text": "hello again", "edited": at(1)}, False),
        ({"reactions": {"👍": ("bo",)}}, False),
        ({"id": "never stored", "deleted": True}, False),
    ],
)
def test_only_a_change_that_takes_text_away_calls_for_a_purge(store, write, change, is_removal):
    write(message(subject="plans"))
    write(message(**change))
    assert (store.last_removal(), store.last_erasure()) == (store.position() if is_removal else 0, 0)
    store.purge()
    assert store.last_purge() == store.last_removal()


def test_deletions_from_before_they_were_marked_count_too(store, write):
    write(message())
    write(message(deleted=True))
    with store._database.write() as connection:
        connection.execute(delete(marks).filter_by(name="deletion"))
    assert store.last_removal() == 2
    write(message("2"))
    write(message("2", likes=("bo",)))
    assert store.last_removal() == 2


def test_feedback_loses_deleted_text_unless_it_is_still_said(store, write):
    texts = ["Yes my snugglewump", "Привет, солнышко", "On my way"]
    write(*(message(text, text.lower()) for text in texts), message("another", "on my way!"))
    store.add([Feedback(shown=tuple(Shown(text=text) for text in texts))])
    write(*(message(text, deleted=True) for text in texts))
    assert [each.text for each in store.feedback()[0].shown] == ["", "", "On my way"]
