import errno
import os
import subprocess
import sys

import pytest

from sayback.files import replacing, scratch, sweep, write_atomically


def test_a_file_is_private_and_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as staged:
        staged.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600


def test_a_volume_that_refuses_chmod_can_be_written(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "chmod", refuse)
    write_atomically(tmp_path / "file", b"text")
    assert (tmp_path / "file").read_bytes() == b"text"


def test_a_killed_process_has_its_scratch_swept_wherever_it_is_and_a_live_one_does_not(tmp_path):
    home, elsewhere = tmp_path / "home", tmp_path / "elsewhere"
    home.mkdir()
    elsewhere.mkdir()
    (home / ".sayback-mine.place").write_text("")
    dying = (
        "import os, sys, pathlib, sayback.files as f\n"
        "home, elsewhere = map(pathlib.Path, sys.argv[1:])\n"
        "with f.scratch(home) as one, f.scratch(home, within=elsewhere) as other:\n"
        "    (one / 'copy').touch(); (other / 'copy').touch(); os._exit(0)"
    )
    with scratch(home) as live:
        (live / "copy").touch()
        subprocess.run([sys.executable, "-c", dying, home, elsewhere], check=True)
        assert len(list(tmp_path.rglob("copy"))) == 3
        sweep(home)
        assert list(tmp_path.rglob("copy")) == [live / "copy"]
    assert [each.name for each in tmp_path.glob("*/*")] == [".sayback-mine.place"]
