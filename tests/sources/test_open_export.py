import gzip
import lzma
import random

import pytest
from sources.exports import read, zipped

from sayback.errors import SaybackError
from sayback.sources import open_export

LINES = b"".join(b'{"id": "%d", "channel": "kitchen", "text": "hello"}\n' % n for n in range(5_000))
UNKNOWN = "is not an export that Sayback can read"
INPUTS = {
    "nothing": (b"", "is empty"),
    "empty zip": (zipped({}), "is empty"),
    "prose": (b"Dear diary\n", UNKNOWN),
    "noise": (random.Random(0).randbytes(5_000), UNKNOWN),
    "other JSON": (b'{"name": "left-pad"}', UNKNOWN),
    "JSON array": (b'[\n{"id": "1", "channel": "a", "text": "hi"}\n]', UNKNOWN),
    "UTF-16": (LINES.decode().encode("utf-16"), "UTF-8"),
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
