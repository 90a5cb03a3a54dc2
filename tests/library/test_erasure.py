"""Erasing, undoing, expiring and opting out, as the models and the files see them."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from chats import START, community, exchanged, mentions, offered, said

from sayback import Feedback, Review, Sayback, Shown, TrainOptions
from sayback.engine.bundle import Bundles
from sayback.reply.habits import Column
from sayback.reply.replier import Replier

ASKED, SAID = "how is the tea?", "lovely as a zebrafinch"


def theirs(**more):
    """Enough messages to be forgotten in bulk."""
    return exchanged("ben", ASKED, "eve", SAID, times=12, hour=100, **more)


def is_offered(sayback):
    words = [word.text for word in sayback.complete("lovely as a z", user="eve", channel="general").words]
    found = {
        mentions(texts, "zebrafinch")
        for texts in (offered(sayback, ASKED, "eve", "ben", channel="general"), words)
    }
    assert len(found) == 1, "replies and completion disagree"
    return found.pop()


def files_with(home, text=b"zebrafinch"):
    return [path.name for path in home.rglob("*") if path.is_file() and text in path.read_bytes().lower()]


def current(sayback):
    bundles = Bundles(sayback.home / "models")
    return bundles.open(bundles.current_name())


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("erasure")
    with Sayback(folder / "source") as source:
        source.add(theirs())
        (folder / "theirs.jsonl").write_text("\n".join(source.export()), encoding="utf-8")
    with Sayback(folder / "home") as sayback:
        sayback.configure(lite=True)
        sayback.add(community(10))
        sayback.import_(folder / "theirs.jsonl")
        sayback.train(TrainOptions(seed=7))
    return sayback.home


@pytest.fixture
def home(original, tmp_path):
    with Sayback(shutil.copytree(original, tmp_path / "home")) as sayback:
        yield sayback


def expire(sayback):
    sayback.configure(retention_days=30)
    assert sayback.expire() > 24
    assert sayback.expire() == 0


@pytest.mark.parametrize(
    "remove",
    [
        lambda sayback: sayback.forget(user="eve", rebuild=False),
        lambda sayback: sayback.forget(channel="general", rebuild=False),
        lambda sayback: sayback.undo_import(1, rebuild=False),
        lambda sayback: sayback.set_learning("eve", False),
        expire,
    ],
    ids=["person", "channel", "import", "opt-out", "retention"],
)
def test_every_replica_stops_at_once_and_keeps_its_models(home, remove):
    before = current(home)
    with Sayback(home.home) as replica:
        assert is_offered(replica) and not replica.is_rebuild_due
        remove(home)
        assert not is_offered(replica) and replica.is_rebuild_due
        assert replica.suggest("thanks a lot!").show
    with Sayback(home.home) as restarted:
        assert not is_offered(restarted)
    assert current(home) == before


def test_opting_in_again_brings_it_back(home):
    home.set_learning("eve", False)
    home.add(theirs())
    assert not is_offered(home) and not home.is_learning("eve")
    home.set_learning("eve", True)
    assert is_offered(home) and home.is_learning("eve")


def test_reactions_and_taps_count_only_while_their_maker_is_in(sayback):
    def habits():
        with sayback._opened.engine.using(Replier) as (replier, _):
            held = replier.state.habits
            return len(held.uses.where(Column.AUTHOR, held.number("eve")))

    tap = Feedback(shown=(Shown(text="Thanks!"),), tapped=0, user="eve")
    sayback.add([said("ben", "it works", 0, reactions={"🎉": ("eve",)}), tap])
    assert habits() == 2
    for learn in False, True:
        sayback.set_learning("eve", learn)
        assert habits() == 2 * learn


def test_an_undone_import_can_be_imported_again(home, original):
    assert is_offered(home)
    home.undo_import(1, rebuild=False)
    home.import_(original.parent / "theirs.jsonl")
    assert is_offered(home)


def test_one_rebuild_clears_every_file_and_no_old_bundle_brings_it_back(home, original):
    home.add(
        [
            said("ben", f"> {SAID}\nwhat a phrase", 9_000),
            Feedback(shown=(Shown(text=SAID),), tapped=0, user="ben"),
        ]
    )
    home.review(Review(action="approve", reply=SAID))
    ours = ["reports/report-1.html", "reports/.report-2.html.x_1", "reports/sayback-report-3.html"]
    ours += [f"models/checkpoints/soc2seq-{'0' * 32}.partial", "models/9-9/made-by-sayback"]
    ours += ["models-abcd_123/sayback-backup.json", ".backup-abcd_123/store.sqlite"]
    others = ["reports/report-2024.html", "models/checkpoints/soc2seq-mine", "models/2024-11/weights"]
    others += ["models-old/sayback-backup.json", ".backup-20240101/notes", "vectors.sqlite"]
    for name in ours + others:
        (home.home / name).parent.mkdir(exist_ok=True)
        content = f"<title>Sayback report, today</title>{SAID}" if name in ours else "not Sayback's"
        (home.home / name).write_text(content, encoding="utf-8")
    home.forget(user="eve", rebuild=False)
    home.forget(user="person1", rebuild=False)
    assert files_with(home.home)
    home.rebuild()
    rebuilt = current(home)
    assert (files_with(home.home), home.is_rebuild_due, rebuilt.options["seed"]) == ([], False, 7)
    assert all((home.home / name).read_text() == "not Sayback's" for name in others)
    home.rebuild()
    home.import_(original.parent / "theirs.jsonl")
    assert (files_with(home.home), current(home)) == ([], rebuilt)
    shutil.copytree(original / "models", home.home / "models", dirs_exist_ok=True)
    with Sayback(home.home) as rolled_back:
        assert not is_offered(rolled_back) and rolled_back.is_rebuild_due
        rolled_back.rebuild()
    assert files_with(home.home) == []


def test_the_next_trainings_models_equal_those_of_a_history_that_never_held_it(home, tmp_path):
    def parts(sayback):
        found = {file.name: file.read_bytes() for file in current(sayback).folder.iterdir()}
        state = json.loads(found["community.json"])
        # The one trace: the privacy rule still counts the bare ids of those who took part.
        for room in state["privacy"]["rooms"].values():
            room.pop()
        return found | {"community.json": state, "manifest.json": None}

    kept = [each for each in home.messages() if each.author != "eve"]
    home.forget(user="eve")
    home.retrain()
    with Sayback(tmp_path / "never") as never:
        never.configure(lite=True)
        never.add(kept)
        never.train(TrainOptions(seed=7))
        assert parts(home) == parts(never)


@pytest.mark.parametrize(
    "change", [{"deleted": True}, {"text": "lovely", "edited": datetime.now(UTC)}], ids=["deleted", "edited"]
)
def test_upkeep_takes_deleted_text_out_of_every_file_and_no_backup_has_it(home, tmp_path, change):
    home.add([Feedback(shown=(Shown(text=SAID),), tapped=0, user="ben")])
    home.add(replace(each, **change) for each in list(home.messages()) if each.author == "eve")
    assert home.is_rebuild_due and files_with(home.home)
    home.backup(tmp_path / "backup.zip")
    shutil.unpack_archive(tmp_path / "backup.zip", tmp_path / "unpacked")
    assert files_with(tmp_path / "unpacked") == []
    assert home.upkeep()
    assert (files_with(home.home), home.is_rebuild_due, home.upkeep()) == ([], False, False)


def test_a_killed_backup_or_export_does_not_outlive_an_erasure(sayback, tmp_path):
    sayback.add(theirs())
    for command in ["backup"], ["export", "--output"]:
        dying = (
            "import os, sayback.files, sayback.apps.cli as cli; sayback.files.sweep = lambda _: None\n"
            "sayback.files.secure = lambda _: os._exit(9); cli.main()"
        )
        arguments = [*command, tmp_path / "copy", "--home", sayback.home]
        assert subprocess.run([sys.executable, "-c", dying, *arguments], check=False).returncode == 9
    assert len([folder for folder in tmp_path.glob(".*") if files_with(folder)]) == 2
    sayback.forget(user="eve")
    assert files_with(tmp_path) == []


def test_the_vector_cache_of_the_first_release_is_taken_over_and_cleared(tmp_path):
    with closing(sqlite3.connect(tmp_path / "vectors.sqlite")) as cache, cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        cache.execute("INSERT INTO vectors VALUES ('key', 'zebrafinch')")
    with Sayback(tmp_path) as sayback:
        sayback.add(theirs())
        sayback.forget(user="eve")
    assert files_with(tmp_path) == []


def test_an_untrained_home_is_cleared_without_training(sayback):
    sayback.add([*theirs(), said("ben", "hello")])
    sayback.configure(me="eve")
    sayback.forget(user="eve")
    assert (files_with(sayback.home), sayback.is_rebuild_due, sayback.default_user) == ([], False, None)
    assert Bundles(sayback.home / "models").current_name() is None


def test_training_applies_the_retention_period(home):
    home.add([said("ben", "still fresh", (datetime.now(UTC) - START).total_seconds() / 60)])
    home.configure(retention_days=30)
    home.train()
    assert [each.text for each in home.messages()] == ["still fresh"]
    assert (files_with(home.home), home.backlog) == ([], 0)
