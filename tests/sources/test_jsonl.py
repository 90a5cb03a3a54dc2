import bz2
import gzip
import json
import lzma
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.exports import Tally, read, zipped

from sayback.errors import SaybackError
from sayback.events import Interaction
from sayback.message import Message
from sayback.sources import Skipped, json_records
from sayback.sources.files import zstd
from sayback.sources.jsonl import to_json

HELLO = Message(id="1", channel="kitchen", text="héllo")
LINE = '{"id": "1", "channel": "kitchen", "text": "héllo"}\n'.encode()


def line(**fields):
    return json.dumps({"id": "1", "channel": "kitchen", "text": "héllo"} | fields).encode() + b"\n"


@pytest.fixture
def parse(tmp_path):
    def parse(content):
        (tmp_path / "download").write_bytes(content)
        return read(tmp_path / "download")

    return parse


@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zstd.compress,
        lambda content: zipped({"chat/a.txt": content, "README": b"Our chat"}),
        lambda content: zipped({"a.gz": gzip.compress(content), "__MACOSX/._a.gz": content}),
    ],
)
def test_content_is_recognised_however_it_is_packed(parse, pack):
    assert parse(pack(LINE)) == [HELLO]


def test_bom_crlf_blank_lines_and_no_final_newline(parse):
    assert parse(b"\xef\xbb\xbf" + LINE.replace(b"\n", b"\r\n") + b"\r\n  \n" + LINE.strip()) == [
        HELLO,
        HELLO,
    ]


RECORD = json.loads(LINE)


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps([RECORD] * 2).encode(),
        json.dumps([RECORD] * 2, indent=2).encode("utf-16"),
        json.dumps({"messages": [RECORD] * 2}).encode(),
        b"[\n" + LINE.strip() + b",\n" + LINE + b"]",
        (json.dumps(RECORD, indent=2) + "\r\n").encode() * 2,
        (LINE * 2).decode().encode("utf-16"),
        (LINE * 2).decode().encode("utf-16-be"),
        LINE.replace(b"\n", b"\r") * 2,
        (b"\xef\xbb\xbf" + LINE) * 2,
    ],
    ids=range(9),
)
def test_however_it_is_saved_it_reads_the_same(parse, saved):
    assert parse(saved) == [HELLO, HELLO]


def test_a_list_skips_a_bad_record_and_is_refused_if_cut_short(parse):
    content = json.dumps([RECORD, 3, RECORD]).encode()
    assert parse(content) == [HELLO, Skipped("not a JSON object", "record 2"), HELLO]
    with pytest.raises(SaybackError, match="cut short"):
        parse(content[:-9])


def test_links_survive_a_data_frame(parse):
    first, second = parse(line(id=1, reply_to=float("nan")) + line(id=2, reply_to=1.0))
    assert (first.reply_to, second.reply_to) == (None, first.id)


def test_null_and_blank_mean_absent_and_unknown_keys_are_ignored(parse):
    assert parse(line(id=1, to=None, learn=None, reactions=None, author="", time="", mood="calm")) == [HELLO]


@pytest.mark.parametrize("time", ["2024-03-14T10:00:00+01:00", "2024-03-14 09:00", "20240314T090000Z"])
def test_times_are_read_into_utc(parse, time):
    assert parse(line(time=time))[0].time == datetime(2024, 3, 14, 9, tzinfo=UTC)


def test_a_date_without_hyphens_is_not_taken_for_seconds(parse):
    assert parse(line(time="20240314"))[0].time == datetime(2024, 3, 14, tzinfo=UTC)


def test_a_deletion_needs_no_text(parse):
    assert parse(line(text=None, deleted=True)) == [Message(id="1", channel="kitchen", text="", deleted=True)]


def test_interactions(parse):
    like = {"kind": "like", "user": "ana", "target": "bo"}
    assert parse(json.dumps(like).encode() + b"\n" + line(**like)) == [Interaction(**like), HELLO]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("cut \ud83d", "cut \ufffd"),
        ("\ude00\ud83d😀", "\ufffd\ufffd😀"),
        ("a\0b", "ab"),
        (r"\ud83d \u0000",) * 2,
    ],
)
def test_half_emoji_and_nuls_are_mended(parse, written, kept):
    assert parse(line(text=written))[0].text == kept


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"id": "2", "chan\n', "not valid JSON"),
        (b"[" * 100_000 + b"\n", "not valid JSON"),
        (b"[1, 2]\n", "not a JSON object"),
        (LINE.decode().encode("latin-1"), "not UTF-8 text"),
        (line(text=None), "text: Field required"),
        (line(text=["a"]), "text: Input should be a valid string"),
        (line(reactions={"private words": 3}), "reactions: Input should be a valid tuple"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_skipped_wherever_it_stands(parse, bad, reason):
    assert parse(bad + LINE + bad) == [Skipped(reason, "line 1"), HELLO, Skipped(reason, "line 3")]


def test_a_line_past_the_limit_is_skipped(parse):
    long = line(padding="x" * json_records.MAX_LINE)
    assert parse(long + LINE) == [Skipped("line longer than 8 MB", "line 1"), HELLO]


def test_an_endless_line_is_refused(parse, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_SKIPPED_LINE", 16 * 2**20)
    with pytest.raises(SaybackError, match=r"Line 2 of .*download is longer than 16 MB"):
        parse(LINE + b" " * 2**25)


def test_places_name_the_file_when_there_are_several(parse):
    assert parse(zipped({"b.jsonl": LINE + b"?", "a.jsonl": LINE}))[-1].where == "b.jsonl, line 2"


def test_progress_reaches_its_total(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(LINE * 50))
    read(tmp_path, tally := Tally())
    assert tally.done == tally.total > 0


def test_defaults_are_left_out():
    assert json.loads(to_json(HELLO)) == json.loads(LINE)


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
ids = texts.filter(bool)
people = st.lists(ids, max_size=2).map(tuple)
times = st.none() | st.datetimes(timezones=st.just(UTC))
fields = {
    **dict.fromkeys(["author", "reply_to", "thread"], st.none() | ids),
    **dict.fromkeys(["name", "channel_name", "subject"], st.none() | texts),
    **dict.fromkeys(["deleted", "learn"], st.booleans()),
    **dict.fromkeys(["time", "edited"], times),
    **dict.fromkeys(["to", "likes"], people),
    "audience": st.none() | people,
    "public": st.none() | st.booleans(),
    "reactions": st.dictionaries(texts, people, max_size=2),
    "location": people | st.tuples(st.floats(-90, 90), st.floats(-180, 180)),
}


@given(st.fixed_dictionaries({"id": ids, "channel": ids, "text": texts}, optional=fields))
def test_a_written_message_reads_back_equal(tmp_path_factory, fields):
    message = Message(**fields)
    path = tmp_path_factory.getbasetemp() / "written.jsonl"
    path.write_text(to_json(message) + "\n", encoding="utf-8")
    assert read(path) == [message]
