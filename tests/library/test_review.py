import pytest
from chats import exchanged, mentions, offered

from sayback import Review, SaybackError

THANKS = "thanks for the help!"
REFUND = Review(
    action="save",
    reply="Refunds take 5 days: https://example.org/refunds",
    examples=["when will I get my refund?", "how long does it take to get my money back"],
)


def test_decisions_take_effect_at_once_and_survive_training(trained):
    first = offered(trained, THANKS, "maria")[0]
    trained.review(Review(action="block", reply=first.upper()), REFUND)
    for _ in range(2):
        assert first not in offered(trained, THANKS, "maria")
        saved = trained.suggest("I still haven't had my refund, when is it coming?").suggestions[0]
        assert (saved.text, saved.kind) == (REFUND.reply, "saved")
        trained.train()
    assert REFUND.reply not in offered(trained, THANKS, "maria")
    trained.review(Review(action="reset", reply=first))
    assert first in offered(trained, THANKS, "maria")


def test_blocking_a_form_blocks_its_variants(sayback):
    sayback.add(exchanged("ben", "a horse walks into a bar", "ana", "looool"))
    assert "looool" in offered(sayback, "a horse walks into a bar", "ana")
    sayback.review(Review(action="block", reply="lol"))
    assert "looool" not in offered(sayback, "a horse walks into a bar", "ana")


def test_replies_moved_into_one_intent_are_not_shown_together(sayback):
    first, second, _ = sayback.suggest(THANKS).suggestions
    sayback.review(Review(action="move", reply=second.text, intent=first.intent))
    assert not {first.text, second.text} <= set(offered(sayback, THANKS, None))
    listed = next(summary for summary in sayback.replies() if summary.intent == first.intent)
    assert second.text in [member.text for member in listed.members]


def test_only_the_reviewed_list_is_offered(sayback):
    sayback.review(Review(action="approve", reply="no problem"), Review(action="approved_only"))
    assert offered(sayback, THANKS, "ana") == ["No problem."]


def test_approval_does_not_override_privacy(sayback):
    sayback.add(exchanged("ben", THANKS, "ana", "any time for a heron", channel="dm"))
    sayback.review(Review(action="approve", reply="any time for a heron"))
    assert not mentions(offered(sayback, THANKS, "eve"), "heron")


@pytest.mark.parametrize(
    ("review", "cause"),
    [
        (Review(action="move", reply="never said", intent="yes"), "not in the response set"),
        (Review(action="save", reply="Hello"), "at least one example"),
        (Review(action="block", reply="!!"), "has no words"),
    ],
)
def test_a_decision_that_could_do_nothing_is_refused(sayback, review, cause):
    with pytest.raises(SaybackError, match=cause):
        sayback.review(review)
