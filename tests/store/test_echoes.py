from dataclasses import replace

import pytest
from chats import history_of
from store.samples import at, logged, message

from sayback.events import Alias, Channel, Edit, Erasure, Feedback, Review, Shown
from sayback.store import Store
from sayback.store.quotations import Originals

EVE = Erasure(user="eve")
LONG = "We close the Zorblatt office in spring and move everyone to the harbour."
LINK = "https://example.org/team/project/tree/main/examples/getting/started/with/it"
SAID = f"> an older remark by somebody else\n{LONG}\nyes my snugglewump\nok"


def cut(text, channel="c", minute=1):
    originals = Originals()
    originals.add(message(text=SAID, author="eve", to=("bob",)), 0)
    originals.add(message(text=LONG, author="eve"), 0)
    originals.add(message(text=LINK), 0)
    originals.add(message(text="我们春天关闭办公室"), 0)
    return originals.cut_from(message(text=text, channel=channel, author="bob"), minute).text


@pytest.mark.parametrize(
    ("text", "channel", "left"),
    [
        (f"> {LONG}\nreally?", "other", "> […]\nreally?"),
        ("> yes my Snugglewump!\n> and who said this?\nha", "other", "> […]\n> and who said this?\nha"),
        ("> ok\nnot ok", "c", "> […]\nnot ok"),
        ("> the Zorblatt office in spring\nwhy?", "c", "> […]\nwhy?"),
        (
            ">> We close the Zorblatt office in spring and move everyone to the\n>> harbour.",
            "c",
            ">> […]\n>> […]",
        ),
        ("look\n>>> yes my snugglewump\nok", "c", "look\n>>> […]\n[…]"),
        ("Eve said “yes my snugglewump” to me", "other", "Eve said “[…]” to me"),
        ('a 5" disk, and "yes my snugglewump"', "c", 'a 5" disk, and "[…]"'),
        ("```\ncode\n```\n> ok\n```\n> ok", "c", "```\ncode\n```\n> […]\n```\n> […]"),
        (f"FYI from Eve: {LONG.lower()} Odd.", "other", "FYI from Eve: […]. Odd."),
        ("> 春天关闭办公室\n为什么", "c", "> […]\n为什么"),
    ],
)
def test_quotations_are_cut(text, channel, left):
    assert cut(text, channel) == left


@pytest.mark.parametrize(
    ("text", "channel"),
    [
        ("ok", "c"),
        (f"see {LINK}", "c"),
        ('it prints "ok" twice', "c"),
        ("> ok\nfine", "other"),
        ("my aunt said “yes my snugglewump” to me", "other"),
        ("> an older remark by somebody else\nagreed", "c"),
        ("I hear that we close the Zorblatt office in spring", "c"),
        ('is it "spring" yes my snugglewump "summer"?', "c"),
        ('try `print("yes my snugglewump")`', "c"),
        ("my session:\n```\n>>> yes my snugglewump\n> ok\n```\nok", "c"),
        ("> we could move everyone to the second floor if the lease allows", "c"),
    ],
)
def test_other_peoples_words_stay(text, channel):
    assert cut(text, channel) == text


def test_what_came_first_is_no_quotation():
    assert cut(LONG, minute=-1) == LONG


def test_quotations_are_erased_logged_and_stay_out(store, write):
    export = [
        Channel(channel="c", name="The Zorblatt plan"),
        message("1", LONG, author="eve", time=at(0), subject="The Zorblatt plan"),
        message("2", f"> {LONG}\nno!", time=at(1), subject="Re: [staff] the Zorblatt plan", reply_to="1"),
    ]
    write(*export)
    store.forget(EVE)
    left = message("2", "> […]\nno!", time=at(1), subject="[…]", reply_to="1")
    assert list(store.messages()) == [left]
    assert Edit(left) in logged(store)
    store.import_records([*export, message("3", f"> {LONG}\nyes", time=at(2))], source="a later export")
    assert "zorblatt" not in repr(history_of(store)).lower()


def test_a_quotation_written_while_forget_looks_for_them_is_erased_too(store, monkeypatch):
    store.add([message("1", LONG, author="eve", time=at(0))])
    take_lock = store._database.write

    def interfere():
        monkeypatch.undo()
        store.add([message("2", f"> {LONG}", time=at(1))])
        return take_lock()

    monkeypatch.setattr(store._database, "write", interfere)
    store.forget(EVE)
    assert store.message("c", "2").text == "> […]"


def test_reviews_lose_only_what_they_took_from_the_erased(store, location):
    template = Review(action="save", reply="Glad to be of service", examples=("you were a great help",))
    said = ["glad to be of service", "yes my snugglewump", "lol", "Thanks!", "where is my parcel 7?"]
    store.add([template])
    store.add(
        [*(message(text, text, author="eve") for text in said), message("bob's", "ha lol", author="bob")]
    )
    kept = [Review(action="block", reply="lol"), Review(action="block", reply="thanks")]
    tap = Feedback(shown=(Shown(text="Thanks"),), tapped=0, time=at(0))
    store.add(
        [
            *kept,
            tap,
            Review(action="approve", reply="Yes my snugglewump!"),
            Review(action="remove_word", reply="snugglewump"),
            Review(action="save", reply="On its way", examples=("Where is my parcel 7?", "any news?")),
        ]
    )
    with Store(location, is_built_in=lambda text: text.lower() == "thanks") as forgetting:
        forgetting.forget(EVE)
    assert store.reviews() == [
        template,
        *kept,
        Review(action="save", reply="On its way", examples=("any news?",)),
    ]
    assert store.feedback() == [tap]


def texts_left(store, path, records, erasure=EVE):
    """The same whether it is erased from the store or kept out of an import."""
    records = [replace(each, id=str(n)) for n, each in enumerate(records)]
    store.add(records)
    store.forget(erasure)
    with Store(path.with_name("other.db")) as other:
        other.forget(erasure)
        other.import_records(records, source="export")
        assert list(other.messages()) == list(store.messages())
    return [each.subject or each.text for each in store.messages()]


def by(author, text, channel="c", **fields):
    return message(text=text, author=author, channel=channel, **fields)


@pytest.mark.parametrize("is_timed", [True, False])
@pytest.mark.parametrize(
    "records",
    [
        [by("bob", LONG), by("eve", LONG), by("bob", LONG), by("cy", f"> {LONG}\nnoted", "other")],
        [by("eve", LONG), *(by("bob", f"Hello. {LONG}", ticket) for ticket in "xyz")],
        [by("eve", "it works for me", "other"), by("bob", "it works for me"), by("cy", "> it works for me")],
        [by("bob", "yes"), by("eve", "yes"), by("cy", "> yes\ngood")],
        [by("cy", "> so they say"), by("eve", "so they say")],
        [by(author, "hm", subject="Printer on fire") for author in ("bob", "eve", "bob")],
    ],
    ids=["said before", "a template", "quotes another", "one word", "quoted before", "a ticket's subject"],
)
def test_words_that_others_also_wrote_stay(store, path, records, is_timed):
    records = [replace(each, time=at(n) if is_timed else None) for n, each in enumerate(records)]
    theirs = [each.subject or each.text for each in records if each.author != "eve"]
    assert texts_left(store, path, records) == theirs


YEAR = 525_600


@pytest.mark.parametrize(
    ("original", "later"),
    [
        (by("eve", "I love you", to=("xan",)), by("bo", 'she finally said "I love you" today', "dm")),
        (by("eve", "I love you", to=("xan",)), by("xan", 'my mum wrote "I love you"', "dm")),
        (by("eve", "I love you", public=True), by("bo", 'she said "I love you"', time=at(YEAR))),
        (by("eve", LONG), by("bo", f"I get: {LONG} Why?", "ops")),
        (by("eve", LONG), by("bo", f"> {LONG}\nWhy?", "ops")),
        (by("eve", LONG, audience=("xan",)), by("bo", f"> {LONG}", "ops")),
        (by("eve", LONG, public=True), by("bo", f'I get "{LONG}"', "ops")),
        (by("eve", LONG, public=True), by("bo", f"I get: {LONG}", time=at(YEAR))),
    ],
)
def test_the_same_words_from_somebody_who_did_not_take_them_stay(store, path, original, later):
    records = [replace(original, time=at(0)), replace(later, time=later.time or at(1))]
    assert texts_left(store, path, records) == [later.text]


@pytest.mark.parametrize(
    ("original", "later"),
    [
        (by("eve", "I love you", to=("xan",)), by("xan", 'you said "I love you"')),
        (by("u1", "I love you", name="Eve Stone"), by("bo", 'so Eve said "I love you"', "dm")),
        (by("eve", LONG, to=("xan",)), by("xan", f"news: {LONG}", "dm", time=at(YEAR))),
        (by("eve", LONG, public=True), by("bo", f"> {LONG}", "ops", time=at(YEAR))),
        (by("eve", LONG, public=True), by("bo", f'"{LONG}"', reply_to="0", time=at(YEAR))),
    ],
)
def test_words_go_from_whoever_can_be_seen_to_have_taken_them(store, path, original, later):
    records = [replace(original, time=at(0)), replace(later, time=later.time or at(1))]
    [left] = texts_left(store, path, records, Erasure(user=original.author))
    assert "[…]" in left and "love" not in left and "Zorblatt" not in left


def test_a_silent_member_can_quote_under_another_id(store):
    store.add([Channel(channel="c", members=("eve", "bo@home")), Alias("bo@home", "bo")])
    store.add([by("eve", LONG, id="1"), by("bo", f"> {LONG}", "dm", id="2")])
    store.forget(EVE)
    assert store.message("dm", "2").text == "> […]"


def test_forgetting_a_channel_leaves_what_its_author_posted_elsewhere(store, path):
    records = [by("bob", LONG, "wrong"), by("bob", f"Again: {LONG}")]
    assert texts_left(store, path, records, Erasure(channel="wrong")) == [f"Again: {LONG}"]


def test_copies_do_not_vouch_for_one_another(store, path):
    copies = [by("bob", LONG), by("cy", LONG), by("di", LONG), by("bob", f"> {LONG}")]
    records = [by("bob", "I am moving", "other"), by("eve", "I am moving"), by("eve", LONG), *copies]
    records += [by("bob", 'so "I am moving" is news'), by("cy", "> I am moving")]
    assert texts_left(store, path, records)[1:] == [*["[…]."] * 3, "> […]", 'so "[…]" is news', "> […]"]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("my papers", "R: my papers"),
        ("my papers", "Re[2]: my papers"),
        ("my papers", "Ref: my papers"),
        ("my papers", "回复：my papers"),
        ("Help: my papers", "Re: Help: my papers"),
    ],
)
def test_a_subject_is_known_under_any_prefix(first, later):
    originals = Originals()
    originals.add(message(subject=first), 0)
    assert originals.cut_from(message(subject=later, reply_to="1"), 1).subject == "[…]"
