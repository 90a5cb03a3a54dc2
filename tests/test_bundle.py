import json

import pytest

from sayback import SaybackError
from sayback.bundle import Bundles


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
    with pytest.raises(OSError, match="full"), bundles.writing(8) as folder:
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
    with pytest.raises(SaybackError, match="format 99"):
        current(bundles)
