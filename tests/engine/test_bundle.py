import errno
import json
from pathlib import Path

import pytest

from sayback import SaybackError
from sayback.engine.bundle import Bundles


@pytest.fixture
def bundles(tmp_path):
    bundles = Bundles(tmp_path)
    write(bundles, 7, "first")
    return bundles


def write(bundles, position, text):
    with bundles.locked(), bundles.writing(position) as folder:
        (folder / "model").write_text(text)


def current(bundles):
    return bundles.open(bundles.current_name())


def test_readers_see_the_old_bundle_until_the_new_one_is_whole(bundles):
    with pytest.raises(SaybackError, match="full"), bundles.writing(8) as folder:
        (folder / "model").write_text("half")
        assert current(bundles).position == 7
        raise OSError("the disk is full")
    assert (current(bundles).folder / "model").read_text() == "first"
    assert not folder.exists()


def test_only_the_last_two_are_kept(bundles, tmp_path):
    write(bundles, 7, "second")
    write(bundles, 9, "third")
    assert sorted(path.read_text() for path in tmp_path.glob("*/model")) == ["second", "third"]


def test_a_damaged_file_is_named(bundles):
    (current(bundles).folder / "model").write_text("worst")
    with pytest.raises(SaybackError, match=r"model has changed.*sayback train"):
        current(bundles)


def test_another_format_is_refused(bundles):
    manifest = current(bundles).folder / "manifest.json"
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(SaybackError, match=r"format 99.*Upgrade"):
        current(bundles)


@pytest.mark.parametrize("file", ["model", "manifest.json"])
def test_a_truncated_file_is_named(bundles, file):
    (current(bundles).folder / file).write_text("fi")
    with pytest.raises(SaybackError, match=f"{file} is cut short"):
        current(bundles)


def test_a_whole_bundle_is_kept_rather_than_a_damaged_one(bundles, tmp_path):
    write(bundles, 8, "second")
    (current(bundles).folder / "model").unlink()
    write(bundles, 9, "third")
    assert bundles.names() == ["3-9", "1-7"]


def test_earlier_bundles_are_finished_and_older_than_the_current_one(bundles, tmp_path):
    write(bundles, 8, "second")
    (tmp_path / "3-9").mkdir()
    assert bundles.earlier_names() == ["1-7"]
    bundles.switch("1-7")
    assert bundles.earlier_names() == []
    write(bundles, 9, "third")
    assert bundles.names() == ["4-9", "1-7"]


def test_discarding_takes_older_bundles_and_unfinished_work(bundles, tmp_path):
    write(bundles, 8, "second")
    for unfinished, files in ("3-9", ["made-by-sayback"]), ("4-9", ["memory.json", "memory.safetensors"]):
        (tmp_path / unfinished).mkdir()
        for file in files:
            (tmp_path / unfinished / file).touch()
    bundles.discard_before(8)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["2-8"]
    assert bundles.current_position() == 8
    bundles.discard_before(9)
    assert bundles.names() == [] and bundles.current_position() is None


def test_folders_that_only_look_like_bundles_are_neither_listed_nor_removed(bundles, tmp_path):
    theirs = [
        "2024-05/weights.bin",
        "2024-11/manifest.json",
        "5-1/memory.json",
        "checkpoints/soc2seq-best.pt",
    ]
    for name in theirs:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text('{"format": 1, "files": {}}')
    assert bundles.names() == ["1-7"]
    write(bundles, 8, "second")
    write(bundles, 9, "third")
    bundles.discard_before(10)
    assert sorted(file.relative_to(tmp_path).as_posix() for file in tmp_path.glob("*/*")) == theirs


@pytest.mark.parametrize("content", ["my best model", "2024-11"])
def test_somebody_elses_pointer_is_left_alone(tmp_path, content):
    (tmp_path / "2024-11").mkdir()
    (tmp_path / "2024-11" / "weights.bin").touch()
    (tmp_path / "current").write_text(content)
    bundles = Bundles(tmp_path)
    with pytest.raises(SaybackError, match="not Sayback's"):
        bundles.require_own_pointer()
    with pytest.raises(SaybackError, match="not Sayback's"):
        write(bundles, 1, "first")
    bundles.discard_before(9)
    assert (tmp_path / "current").read_text() == content


@pytest.mark.parametrize(
    "content", [None, b"", b"\0\0\0", b"../elsewhere", b"\xff\xfe", b"1-" + b"7" * 5_000]
)
def test_a_broken_pointer_is_reported_and_the_newest_bundle_stands_in(bundles, tmp_path, content):
    assert bundles.pointer_fault() is None
    (tmp_path / "current").unlink()
    if content is not None:
        (tmp_path / "current").write_bytes(content)
    assert bundles.current_name() == "1-7" and "does not name any models" in bundles.pointer_fault()
    write(bundles, 8, "second")
    assert bundles.names() == ["2-8", "1-7"] and bundles.pointer_fault() is None


@pytest.mark.parametrize("change", [{"position": "7"}, {"position": 3}, {"created": 1e300}, {"options": 5}])
def test_a_changed_manifest_is_damage(bundles, change):
    manifest = current(bundles).folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(SaybackError, match="damaged"):
        current(bundles)


def test_others_can_tell_that_it_is_locked(bundles):
    with bundles.locked():
        assert bundles.is_locked()
    assert not bundles.is_locked()


def test_a_pointer_that_is_briefly_refused_is_replaced_all_the_same(bundles, monkeypatch):
    refusals, replace = [PermissionError(errno.EACCES, "in use")] * 2, Path.replace

    def as_on_windows(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write(bundles, 8, "second")
    assert current(bundles).position == 8 and not refusals
