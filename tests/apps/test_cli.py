import json
import subprocess
import sys

import pytest
from chats import SAMPLE, said

from sayback.apps.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("SAYBACK_HOME", str(tmp_path / "home"))

    def run(*args, fails=False):
        monkeypatch.setattr(sys, "argv", ["sayback", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            main()
        assert bool(ended.value.code) == fails, ended.value.code
        printed = capsys.readouterr()
        return str(ended.value.code) if fails else printed.out

    return run


def test_help_loads_nothing_heavy():
    loaded = (
        "import sys, sayback.apps.cli; print({'numpy', 'pydantic', 'sqlalchemy', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True).strip() == "set()"


def test_import_accounts_for_every_record_and_export_reads_back(run, tmp_path):
    file = tmp_path / "chat.jsonl"
    file.write_text('{"id": 1, "channel": "c", "text": "héllo", "author": "a"}\nnonsense\n', encoding="utf-8")
    assert "skipped 1: not valid JSON (first at line 2)" in run("import", file)
    file.write_text(run("export"), encoding="utf-8")
    assert "0 new, 1 already stored" in run("import", file)


def test_export_writes_a_new_file_and_never_over_one(run, sayback, tmp_path):
    sayback.add([said("ana", "héllo 👋")])
    file = tmp_path / "out.jsonl"
    assert run("export", "--output", file) == ""
    assert "out.jsonl" in run("export", "--output", file, fails=True)
    assert file.read_bytes() == run("export").encode()


def test_one_empty_export_stops_them_all(run, tmp_path):
    (tmp_path / "empty.jsonl").write_text('{"id": 1, "channel": "c", "text": 5.5, "time": "soon"}\n')
    assert "no messages in" in run("import", SAMPLE, tmp_path / "empty.jsonl", fails=True)
    assert run("export") == ""


def test_suggest_takes_names_and_prints_three(run, trained):
    ask = ["suggest", "--home", trained.home, "--user", "Omar", "can you review my PR today?"]
    lines = run(*ask).splitlines()[:3]
    assert lines == [each["text"] for each in json.loads(run(*ask, "--json"))["suggestions"]]


def test_an_ambiguous_name_lists_the_candidates(run, sayback):
    sayback.add([said("U1", "hi", name="Sam"), said("U2", "hi", name="Sam")])
    assert "U1 (Sam), U2 (Sam)" in run("suggest", "--user", "sam", "hi", fails=True)


def test_forget_finds_a_message_and_refuses_a_stranger(run, sayback):
    sayback.add([said("ana", "one", id="1"), said("ana", "two", id="2")])
    assert "nobody called 'anna'" in run("forget", "--user", "anna", fails=True)
    assert "Erased 1 message." in run("forget", "--message", "1")
    assert [message.text for message in sayback.messages()] == ["two"]


def test_replies_are_listed_and_blocked(run):
    run("replies", "block", "You're welcome")
    assert "You're welcome! [blocked]" in run("replies", "--search", "welcome")
    assert "You're welcome" not in run("suggest", "thanks a lot!")


def test_settings_are_checked(run):
    assert "caution=0.7" in run("settings", "caution=0.7")
    assert "caution" in run("settings", "caution=7", fails=True)
    assert "The settings are" in run("settings", "colour=red", fails=True)


def test_eval_prints_tables_or_json(run, trained, tmp_path):
    trained.configure(lite=True)
    assert "no habits" in run("eval", "--home", trained.home, "--predictions", tmp_path / "each.jsonl")
    report = json.loads(run("eval", "--home", trained.home, "--json", "--report", tmp_path / "copy.html"))
    assert report["report"] == str(tmp_path / "copy.html")
    assert report["verdict"]["headline"] in (tmp_path / "copy.html").read_text(encoding="utf-8")
    assert "examples" not in report["completion"] | report["showing"]
    tasks = [json.loads(line)["task"] for line in (tmp_path / "each.jsonl").read_bytes().splitlines()]
    assert tasks.count("replies") == report["sections"]["replies"]["cases"] > 0


def test_the_demo_uses_a_home_of_its_own(run, tmp_path):
    assert "yep" in run("demo", "--no-serve")
    assert not (tmp_path / "home").exists()


def test_words_are_completed_listed_and_removed(run):
    run("import", SAMPLE)
    run("settings", "lite=true")
    word = next(
        each["text"] for each in json.loads(run("words", "--user", "Omar", "--json")) if each["text"][4:]
    )
    assert word in run("complete", "--user", "Omar", f"a {word[:-1]}").split()
    run("words", "--user", "Omar", "--remove", word)
    assert word not in run("complete", "--user", "Omar", f"a {word[:-1]}").split()
    assert "--user" in run("words", fails=True)
    assert "keys_saved" in run("eval", "completion")
    assert "WIM" in run("eval", "contacts", "--fewest", "5")
