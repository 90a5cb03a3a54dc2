"""What must hold for every chat service's reader."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sources import chat_exports as make
from sources.chat_exports import Read, save
from sources.exports import Tally, read

from sayback import Sayback
from sayback.errors import SaybackError
from sayback.sources import reddit
from sayback.sources.discord import markup

NAMES = ("", "Ines Melo", "Olek Żak")
# Each takes a list of (number, text, sender).
DOCUMENTS = {
    "supergroup": lambda talk: make.telegram_chat([make.telegram_message(*each) for each in talk]),
    "account": lambda talk: {
        "personal_information": {"user_id": 1},
        "chats": {
            "list": [make.telegram_chat([make.telegram_message(*each) for each in talk], "personal_chat", 2)]
        },
    },
    "discord": lambda talk: make.discord_log([make.discord_message(*each) for each in talk]),
    "messenger": lambda talk: make.meta_thread(
        [make.meta_message(n, text, NAMES[by]) for n, text, by in talk]
    ),
    "encrypted": lambda talk: make.encrypted_thread(
        [make.encrypted_message(n, text, NAMES[by]) for n, text, by in talk]
    ),
}
EVERY_KIND = pytest.mark.parametrize("kind", DOCUMENTS)
TALK = [(1, "Tea?", 1), (2, "ok", 2), (3, "ok", 2), (4, "Até já 🌱", 1)]
WORDS = st.lists(st.text('abcéÃż字🌱"?', min_size=1, max_size=5), min_size=1, max_size=3).map(" ".join)
ODD_VALUES = [
    None,
    True,
    -1,
    1e300,
    2**62,
    "",
    "x" * 1500,
    "0001-01-01T00:00:00+14:00",
    [],
    [None],
    {},
    {"id": []},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("chats")


@EVERY_KIND
@settings(max_examples=20)
@given(st.lists(st.tuples(WORDS, st.integers(1, 2)), min_size=1, max_size=6), st.booleans(), st.data())
def test_any_stretch_of_a_chat_reads_back_as_it_does_within_the_whole(folder, kind, said, is_sorted, data):
    talk = [(number, text, sender) for number, (text, sender) in enumerate(said, start=1)]
    start = data.draw(st.integers(0, len(talk) - 1))
    stretch = talk[start : data.draw(st.integers(start + 1, len(talk)))]

    def messages(part, **layout):
        found = Read(save(folder / "chat.json", DOCUMENTS[kind](part), **layout)).messages
        return sorted(found, key=lambda message: message.time)

    whole = messages(talk)
    assert [message.text for message in whole] == [text for text, _ in said]
    assert len({message.key for message in whole}) == len(talk)
    assert (
        messages(stretch, sort_keys=is_sorted, indent=1, ensure_ascii=False) == whole[start:][: len(stretch)]
    )


@EVERY_KIND
def test_a_file_cut_short_anywhere_is_refused(tmp_path, kind):
    content = json.dumps(DOCUMENTS[kind](TALK), ensure_ascii=False, indent=1).encode()
    for end in range(130, len(content), 23):
        (tmp_path / "chat.json").write_bytes(content[:end])
        with pytest.raises(SaybackError, match="cut short"):
            Read(tmp_path / "chat.json")


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("kind", [*DOCUMENTS, "reddit"])
def test_one_odd_value_costs_one_message_at_most(tmp_path, kind):
    chance = random.Random(7)
    outcomes = set()
    for _ in range(120):
        if kind == "reddit":
            document = [make.reddit_comment(f"c{number}", text) for number, text, _ in TALK]
        else:
            document = DOCUMENTS[kind](TALK)
        holder, key = chance.choice(list(slots(document)))
        holds_all = key in ("messages", "chats", "list", "channel") or "'messages'" in str(holder[key])
        is_the_channels = kind == "discord" and holder is document["channel"]
        holder[key] = chance.choice(ODD_VALUES)
        path = (make.save_lines if kind == "reddit" else save)(tmp_path / "chat.json", document)
        try:
            kept = len(Read(path).messages)
        except SaybackError:
            kept = 0
        outcomes.add(kept)
        assert kept >= len(TALK) - 1 or holds_all or is_the_channels, (key, holder[key])
    assert {len(TALK) - 1, len(TALK)} <= outcomes


@given(st.text("ab *_~`[]()<>!|^\\\n#&;:/", max_size=40))
def test_markup_never_makes_up_words(source):
    for shown in (reddit.render(source), markup.render(source, {})):
        letters = iter(source)
        assert all(letter in letters for letter in shown if letter.isalpha())


def test_one_folder_may_hold_every_service_and_importing_it_again_changes_nothing(tmp_path):
    for kind, document in DOCUMENTS.items():
        save(tmp_path / "exports" / kind / "chat.json", document(TALK))
    make.save_lines(tmp_path / "exports/dump", [make.reddit_comment(str(n), text) for n, text, _ in TALK])
    with Sayback(tmp_path / "home") as sayback:
        assert sayback.import_(tmp_path / "exports").changes.added == 6 * len(TALK)
        again = sayback.import_(tmp_path / "exports").changes
        assert (again.added, again.updated) == (0, 0)
        assert len({message.channel for message in sayback.messages()}) == 6


def test_a_later_download_edits_and_unsends_stored_messages(tmp_path):
    first = [make.meta_message(1, "At five"), make.meta_message(2, "Oops")]
    later = [make.meta_message(1, "At six (edited)"), make.meta_message(2, None, is_unsent=True)]
    with Sayback(tmp_path / "home") as sayback:
        for talk in (first, later, first):
            sayback.import_(save(tmp_path / "message_1.json", make.meta_thread(talk)))
        assert [message.text for message in sayback.messages()] == ["At six"]


@EVERY_KIND
def test_progress_reaches_its_total(tmp_path, kind):
    tally = Tally()
    read(save(tmp_path / "chat.json", DOCUMENTS[kind](TALK)), tally)
    assert tally.done == tally.total > 0


@pytest.mark.parametrize(
    "extras",
    [
        {"type": "personal_chat"},
        {"participants": [], "thread_path": "inbox/a"},
        make.reddit_comment("1", "hi"),
    ],
)
def test_json_lines_that_keep_a_services_keys_are_still_json_lines(tmp_path, extras):
    path = make.save_lines(tmp_path / "converted.jsonl", [extras | {"id": "1", "channel": "c", "text": "hi"}])
    assert [message.key for message in Read(path).messages] == [("c", "1")]
