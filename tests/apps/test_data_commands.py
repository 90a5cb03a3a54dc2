import errno
import json
import sys

import pytest

from sayback import Sayback
from sayback.admin.home_store import HomeStore
from sayback.apps.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("SAYBACK_HOME", str(tmp_path / "home"))

    def run(*args, fails=False):
        monkeypatch.setattr(sys, "argv", ["sayback", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            main()
        assert bool(ended.value.code) == fails, ended.value.code
        return str(ended.value.code) if fails else capsys.readouterr().out

    for name, authors in ("one", ["Ann", "bob"]), ("two", ["Ann", "ann@work"]):
        lines = [json.dumps({"id": each, "channel": "c", "text": "hi", "author": each}) for each in authors]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines), encoding="utf-8")
        run("import", tmp_path / f"{name}.jsonl")
    return run


def authors(printed):
    return [json.loads(line)["author"] for line in printed.splitlines()]


def test_a_failed_export_leaves_nothing_in_the_way(run, tmp_path, monkeypatch):
    def cut_short(*_):
        yield "{}"
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "out").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(HomeStore, "export", cut_short)
        assert "No space" in run("export", "--output", tmp_path / "out" / "all.jsonl", fails=True)
    assert list((tmp_path / "out").iterdir()) == []
    run("export", "--output", tmp_path / "out" / "all.jsonl")


@pytest.mark.parametrize(
    "command",
    [
        "suggest thanks",
        "complete th",
        "route hello",
        "status",
        "settings",
        "export",
        "train",
        "upkeep",
        "rollback",
        "forget --user a",
        "sources",
        "eval",
        "replies",
        "words",
        "channels",
    ],
)
def test_a_mistyped_home_is_an_error_and_is_not_made(run, tmp_path, command):
    assert "There is no home at" in run(*command.split(), "--home", tmp_path / "mistyped", fails=True)
    assert not (tmp_path / "mistyped").exists()


def test_imports_are_listed_and_undone(run):
    assert [line.split()[3:] for line in run("sources").splitlines()[1:]] == [
        ["2", "1", "one.jsonl"],
        ["2", "1", "two.jsonl"],
    ]
    assert "removed 1 message.\nKept 1 message" in run("sources", "undo", 1)
    assert authors(run("export")) == ["Ann", "ann@work"]
    assert "no import number 1" in run("sources", "undo", 1, fails=True)


def test_aliases_are_joined_listed_exported_and_split(run):
    assert run("aliases", "join", "ann", "ann@work") == run("aliases") == "Ann = ann@work\n"
    assert authors(run("export", "--user", "ann@work")) == ["Ann", "ann@work"]
    run("aliases", "split", "ann@work")
    assert authors(run("export", "--user", "ann")) == ["Ann"]
    assert "not joined" in run("aliases", "split", "bob", fails=True)


def test_the_owner_can_be_set_by_name_and_unset(run):
    assert "me=Ann\n" in run("settings", "me=ann", "retention_days=30")
    with Sayback() as sayback:
        assert (sayback.default_user, sayback.store.default_channel("Ann")) == ("Ann", "c")
        run("settings", "me=", "retention_days=none")
        assert (
            sayback.default_user,
            sayback.store.default_channel("Ann"),
            sayback.settings.retention_days,
        ) == (None,) * 3


def test_a_rebuild_can_be_left_for_later(run):
    assert "sayback train" in run("forget", "--message", "bob", "--no-rebuild")
    assert "store.sqlite is up to date" in run("migrate")
    with Sayback() as sayback:
        assert sayback.is_rebuild_due and sayback.counts().messages == 2
