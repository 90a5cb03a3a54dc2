import random
from dataclasses import replace

import pytest
from chats import history_of
from store.samples import at, ids, logged, message, on_disk, sqlite_only

from sayback.community.history import History
from sayback.errors import SaybackError
from sayback.events import Channel, Erasure, Feedback, Interaction, Person, Shown
from sayback.store import Changes, Store

EVE = Erasure(user="eve")


def feedback(text="ok", **fields):
    return Feedback(shown=(Shown(text=text),), time=at(0), **fields)


def test_a_person_is_erased_everywhere_and_stays_erased(store, write):
    reactions = {"👍": ("eve", "bob"), "🎉": ("eve",)}
    records = [
        Person(person="eve", name="Eve"),
        message("1", author="eve"),
        message("2", author="ann", to=("eve", "bob"), likes=("eve",), reactions=reactions),
        Interaction(kind="like", user="eve", target="ann"),
        Interaction(kind="like", user="ann", target="eve"),
        feedback(user="eve"),
        feedback(user="ann", to=("eve",)),
    ]
    write(*records)
    position = store.position() + 1
    assert store.forget(EVE) == 1
    expected = History(
        position=position,
        messages=[message("2", author="ann", to=("bob",), reactions={"👍": ("bob",)})],
        feedback=[feedback(user="ann")],
        erased_participants={"c": {"eve"}},
    )
    assert history_of(store) == expected
    assert logged(store) == [*expected.messages, *expected.feedback, EVE]
    assert write(*records, message("3", author="eve")) == Changes(unchanged=1, erased=2)
    assert write(message("1", edited=at(1))) == Changes(erased=1)
    assert history_of(store) == expected


def test_erasing_a_person_widens_no_access(store, write):
    records = [
        Person(person="eve", name="Eve", guest=True),
        Channel(channel="listed", members=("eve",)),
        message("1", author="ann", channel="mail", audience=("eve",)),
        message("2", author="eve", channel="wrote", to=("bob",)),
        message("3", author="ann", channel="addressed", to=("eve",)),
    ]
    write(*records)
    store.forget(EVE)
    write(*records)
    history = history_of(store)
    assert history.people == [Person(person="eve", guest=True)]
    assert history.channels[0].members == history.messages[0].audience == ("eve",)
    assert history_of(store).erased_participants == {"wrote": {"eve", "bob"}, "addressed": {"eve"}}


def test_a_channel_is_erased_and_stays_erased(store, write):
    like = Interaction(kind="like", user="a", target="b", channel="c")
    records = [Channel(channel="c"), message(author="a"), message("2", deleted=True), like]
    kept = message(channel="other")
    write(*records, feedback(channel="c"), kept)
    assert store.forget(Erasure(channel="c")) == 1
    assert write(*records, message("3")) == Changes(erased=3)
    assert logged(store) == [kept, Erasure(channel="c")]
    assert history_of(store).erased_participants == {}


def test_a_message_is_erased_even_before_it_arrives(store, write):
    write(message("1"), message("2"))
    assert [store.forget(Erasure(channel="c", message=id_)) for id_ in "131"] == [1, 0, 0]
    assert write(message("1"), message("3"), message("4")) == Changes(added=1, erased=2)
    assert ids(store.messages()) == "24"


def test_feedback_loses_the_erased_text_that_it_showed_for_good(store, write):
    shown = [feedback(text) for text in ("The code is blue!", "the code", "see you there", "blue", "?")]
    said = ["the code, is blue", "> an old quotation\nSee you there"]
    write(*shown, *(message(text, text, author="eve") for text in said))
    store.forget(EVE)
    write(*shown)
    assert store.feedback() == [*3 * [feedback("")], *shown[3:]]


@pytest.mark.parametrize("erasure", [Erasure(), Erasure(message="1"), Erasure(user="eve", channel="c")])
def test_an_unclear_erasure_is_refused(store, erasure):
    with pytest.raises(SaybackError, match="Say what to forget"):
        store.forget(erasure)
    assert store.position() == 0


@sqlite_only
def test_replaced_and_erased_text_is_in_no_file(store, path, write):
    rng = random.Random(0)
    texts = {"eve": "erased-words ", "ann": "edited-words ", "bob": "deleted-words ", "cy": "kept-words "}
    messages = [
        message(str(number), texts[author] * rng.choice([1, 9, 500]), author=author, time=at(rng.random()))
        for number, author in enumerate(rng.choices(list(texts), k=600))
    ]
    write(*messages, Person(person="eve", name="Evelyn"))
    write(*(replace(each, text="new", edited=at(2)) for each in messages if each.author == "ann"))
    write(*(replace(each, deleted=True) for each in messages if each.author == "bob"))
    store.forget(EVE)
    store.purge()
    write(*messages)
    assert [text for text in (*texts.values(), "Evelyn") if on_disk(path, text)] == ["kept-words "]


@sqlite_only
def test_forget_says_so_when_a_reader_pins_the_old_text(store, path):
    store.add([message("1"), message("2", "pinned-words", author="eve")])
    export = store.as_stored()
    next(export)
    store.forget(EVE)
    with Store(path, timeout=0.2) as impatient, pytest.raises(SaybackError, match="forget again"):
        impatient.purge()
    assert store.message("c", "2") is None
    assert store.last_purge() < store.last_erasure()
    export.close()
    store.purge()
    assert not on_disk(path, "pinned-words")


@pytest.mark.parametrize("is_timed", [True, False])
@pytest.mark.parametrize("is_forgotten_first", [True, False])
def test_the_answer_to_a_forgotten_persons_request_for_a_secret_is_not_learned(
    store, write, is_forgotten_first, is_timed
):
    said = [
        message("a", author="bob"),
        message("ask", "what's the wifi password?", author="eve"),
        *(message(id_, "purple otter", author="bob") for id_ in "bcd"),
        message("e", "I will see you at the station later", author="bob"),
        message("f", "purple otter", author="bob", reply_to="ask"),
        message("g", "purple otter", author="bob", thread="ask"),
        message("h", author="bob", channel="other"),
    ]
    said = [replace(each, time=at(n) if is_timed else None) for n, each in enumerate(said)]
    if is_forgotten_first:
        store.forget(EVE)
    assert write(*said).erased == is_forgotten_first
    store.forget(EVE)
    assert write(*said) == Changes(unchanged=8, erased=1)
    assert ids(each for each in store.messages() if each.learn) == "aeh"
