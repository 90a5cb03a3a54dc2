import pytest
from chats import said

from sayback import Person
from sayback.community.names import Names
from sayback.community.pairs import exchanges
from sayback.reply.wording import Kind, may_name_someone, reaction_of, wordings_of


def found(answer, question="hello", asker="U1"):
    names = Names()
    for person, name in {"U1": "Maria Okoro", "U2": "Will", "U3": "Priya"}.items():
        names.see(Person(person=person, name=name))
    _, exchange = exchanges([said(asker, question), said("me", answer)])
    return {wording.kind: wording.text for wording in wordings_of(exchange, names)}


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("thanks Maria!", "thanks {name}!"),
        ("thanks maria", "thanks {name}"),
        ("thanks @Maria Okoro", "thanks @{name}"),
        ("@Maria Okoro: on it", "on it"),
        ("Maria, on it", "on it"),
        ("> can you do it?\non it", "on it"),
        ("+1", "+1"),
        ("**LOL**", "LOL"),
        ("sure:", "sure"),
        ("@Maria Okoro - no.", "no."),
        ("• right.", "right."),
        ("_very_ nice -", "very nice"),
        ('"good point', "good point"),
        ("nice <3", "nice <3"),
    ],
)
def test_the_addressee_becomes_a_slot(answer, kept):
    assert found(answer)[Kind.REPLY] == kept


def test_a_name_that_is_also_a_word_stays_a_word():
    assert found("Will do", asker="U2")[Kind.REPLY] == "Will do"
    assert found("Thanks Will", asker="U2")[Kind.REPLY] == "Thanks {name}"


@pytest.mark.parametrize(
    "answer",
    [
        "see you at 5",
        "see you at five",
        "on Friday then",
        "it costs $20",
        "https://example.org",
        "run `make`",
        "it's in config.yaml",
        "ask Priya",
        "ask @priya",
        "ask priya",
        "maybe @priya?",
        "Thanks Will",
        "well",
        "thanks Zebedee",
        "fine\0",
        "try #support",
        "the password is hunterfox",
    ],
)
def test_specifics_are_not_kept(answer):
    assert Kind.REPLY not in found(answer)


def test_the_bare_answer_to_a_request_for_a_secret_is_not_kept():
    assert found("purple monkey", "what's the wifi password?") == {}
    assert found("no idea", "what's the wifi password?") == {Kind.REPLY: "no idea"}


def test_a_long_reply_gives_its_opener():
    rest = "I had not thought about what happens when the cache is cold"
    assert found(f"Thanks for the report. {rest}.") == {Kind.OPENER: "Thanks for the report."}
    assert found(f"Good point, {rest}") == {Kind.OPENER: "Good point"}
    assert found(f"However, {rest}") == {}


def test_an_unknown_word_where_a_name_would_stand_is_suspect():
    assert may_name_someone("thanks mimi") and may_name_someone("good job Mimi")
    assert not may_name_someone("thanks again") and not may_name_someone("shipped and flombled")


def test_only_standard_emoji_are_reactions():
    assert [reaction_of(name).phrase for name in ("👍🏽", "+1", ":tada:", "❤️")] == ["👍", "👍", "🎉", "❤"]
    assert reaction_of(":project-heron:") is None
