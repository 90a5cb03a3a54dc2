import gzip
import io
import lzma
import random
import tarfile
import tempfile

import pytest
from mails import mail, mbox
from sources.exports import read, zipped

from sayback.errors import SaybackError
from sayback.sources import open_export
from sayback.sources.contents import MAX_NESTING, readers
from sayback.sources.files import files_at, zstd

LINES = b"".join(b'{"id": "%d", "channel": "kitchen", "text": "hello"}\n' % n for n in range(5_000))
UNKNOWN = "is not an export that Sayback can read"
INPUTS = {
    "nothing": (b"", "is empty"),
    "empty zip": (zipped({}), "is empty"),
    "prose": (b"Dear diary\n", UNKNOWN),
    "noise": (random.Random(0).randbytes(5_000), UNKNOWN),
    "other JSON": (b'{"name": "left-pad"}', UNKNOWN),
    "cut zip": (zipped({"a.jsonl": LINES})[:-40], "damaged or cut short"),
    "cut gzip": (gzip.compress(LINES)[:-40], "damaged or cut short"),
    "cut xz": (lzma.compress(LINES)[:200], "damaged or cut short"),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_bad_input_is_refused_by_name(tmp_path, kind):
    content, cause = INPUTS[kind]
    (tmp_path / "download").write_bytes(content)
    with pytest.raises(SaybackError, match=f"download .*{cause}"):
        read(tmp_path / "download")


def test_a_missing_path_and_an_empty_folder(tmp_path):
    with pytest.raises(SaybackError, match="nowhere does not exist"):
        read(tmp_path / "nowhere")
    with pytest.raises(SaybackError, match="is empty"):
        read(tmp_path)


def test_a_zip_with_a_password(tmp_path):
    content = bytearray(zipped({"a.jsonl": LINES}))
    content[content.rindex(b"PK\x01\x02") + 8] |= 1
    (tmp_path / "locked.zip").write_bytes(content)
    with pytest.raises(SaybackError, match="password"):
        read(tmp_path / "locked.zip")


def test_a_zip_is_never_unpacked(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"inside/a.jsonl": LINES}))
    with open_export(tmp_path / "a.zip") as export:
        assert export.format == "JSON Lines"
        assert len(list(export.records())) == 5_000
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.jsonl": content})])
def test_damage_anywhere_gives_records_or_a_clear_error(tmp_path, pack):
    whole = pack(LINES[:200])
    refused = 0
    for at in range(len(whole)):
        (tmp_path / "download").write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        try:
            read(tmp_path / "download")
        except SaybackError:
            refused += 1
    assert refused > len(whole) / 2


CHAT = "14/03/2024, 09:00 - Ana: Soup?\n14/03/2024, 09:01 - Bo: {}\n"
LINE = LINES[: LINES.index(b"\n") + 1]


def texts(path):
    return sorted(record.text for record in read(path) if hasattr(record, "author"))


def tarred(files, mode):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


MIXED = {
    "a.jsonl": LINE,
    "chats/one.zip": zipped({"_chat.txt": CHAT.format("one") * 2}, 0),
    "chats/two.zip": zipped({"again.zip": zipped({"b.jsonl": LINE}, 0)}),
    "../tickets.csv": b"author,text\nana,from a table\n",
    "notes.txt": b"Dear diary",
    "photo.jpg": b"\xff\xd8",
    "broken.zip": zipped({"a.jsonl": LINES})[:-40],
}


@pytest.mark.parametrize(
    "pack", [zipped, lambda files: tarred(files, "w"), lambda files: tarred(files, "w:gz")]
)
def test_every_export_in_an_archive_is_read_and_the_rest_is_reported(tmp_path, pack):
    (tmp_path / "download").write_bytes(pack(MIXED))
    assert texts(tmp_path / "download") == ["Soup?", "Soup?", "from a table", "hello", "hello", "one", "one"]
    with open_export(tmp_path / "download") as contents:
        assert [file.path.name for file in contents.unread] == ["notes.txt"]
        assert ["broken.zip" in str(refusal) for refusal in contents.refusals] == [True]
    assert [path.name for path in tmp_path.iterdir()] == ["download"]


def test_an_unknown_input_is_told_every_format(tmp_path):
    (tmp_path / "diary").write_text("Dear diary", encoding="utf-8")
    with pytest.raises(SaybackError) as error:
        read(tmp_path / "diary")
    assert len(readers()) >= 4
    assert all(reader.DESCRIPTION in str(error.value) for reader in readers())


def test_nesting_has_a_limit(tmp_path):
    content = LINE
    for _ in range(MAX_NESTING):
        content = zipped({"inner": content})
    (tmp_path / "deep").write_bytes(content)
    assert texts(tmp_path / "deep") == ["hello"]
    (tmp_path / "deep").write_bytes(zipped({"inner": content, "a.jsonl": LINE}))
    with pytest.raises(SaybackError, match="more than 5 archives deep"):
        read(tmp_path / "deep")


@pytest.mark.parametrize(
    "pack",
    [
        lambda line: gzip.compress(LINE) + gzip.compress(line) * 200,
        lambda line: gzip.compress(b"\n" * len(line)) * 200,
        lambda line: zipped({f"{n}.jsonl": line for n in range(40)}),
        lambda line: zipped({f"{n}.zip": zipped({"a.jsonl": line}) for n in range(40)}),
    ],
)
def test_unpacked_size_has_a_limit(tmp_path, pack):
    (tmp_path / "download").write_bytes(pack(b" " * 2**20 + b"\n"))
    with pytest.raises(SaybackError, match="unpacks to more than 500 times"):
        read(tmp_path / "download")


def test_zstandard_with_a_long_window(tmp_path):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    (tmp_path / "dump.zst").write_bytes(compressor.compress(LINE) + compressor.flush())
    assert texts(tmp_path / "dump.zst") == ["hello"]


def test_hidden_folders_are_left_out_except_a_maildirs(tmp_path):
    for name in (".Sent/cur/1", ".git/HEAD", "cur/.DS_Store", "__MACOSX/cur/1"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert [str(file.path) for file in files_at(tmp_path)] == [".Sent/cur/1"]


def test_what_is_being_read_has_no_name_on_disk_to_outlive_a_kill(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "a.zip").write_bytes(zipped({"b.zip": zipped({"c.mbox": mbox(mail(1), mail(2))})}))
    with open_export(tmp_path / "a.zip") as export:
        assert next(export.records()).text == "Is the flour in?"
        assert [each.name for each in tmp_path.rglob("*") if each.is_file()] == ["a.zip"]
