"""Streaming, compaction and the component protocol, through a real home."""

import json
import threading
from dataclasses import replace

import pytest
from chats import community, exchanged, mentions, offered, said
from safetensors.numpy import load_file

from sayback import Channel, Feedback, Sayback, Shown, TrainOptions
from sayback.admin import building
from sayback.engine.bundle import FORMAT
from sayback.reply.replier import Replier

ASKED, SAID = "how was the aviary?", "lovely as a zebrafinch"


def folder_of(sayback):
    return sayback.home / "models" / sayback.admin.status().models


def files_with(sayback, text):
    return [
        path.name for path in sayback.home.rglob("*") if path.is_file() and text in path.read_bytes().lower()
    ]


def test_streaming_in_small_blocks_counts_what_one_block_would(tmp_path, monkeypatch):
    secret = [said("omar", "purplewombat", 70, "dm"), said("omar", "that's the wifi password", 2_000, "dm")]
    threaded = [
        said("ana", "who broke the build?", 10, id="root"),
        said("ben", "me, sorry", 3_000, thread="root"),
    ]
    saved = []
    for name, most_fitted in ("whole", 1_000), ("streamed", 15):
        monkeypatch.setattr("sayback.engine.training.MOST_FITTED", most_fitted)
        monkeypatch.setattr("sayback.engine.reading._BLOCK", 7)
        with Sayback(tmp_path / name) as sayback:
            sayback.configure(lite=True)
            sayback.add([replace(each, id=f"c{at}", reply_to=None) for at, each in enumerate(community(60))])
            sayback.add([*secret, *threaded])
            sayback.train()
            assert not any(b"purplewombat" in path.read_bytes() for path in folder_of(sayback).iterdir())
            parts = [
                f"{part}.{kind}" for part in ("completion", "habits") for kind in ("json", "safetensors")
            ]
            saved.append([(folder_of(sayback) / part).read_bytes() for part in parts])
    assert saved[0] == saved[1]


@pytest.fixture(scope="module")
def fitted_home(tmp_path_factory):
    """Large enough for every model but the LSTM, and for every part of a bundle to hold something."""
    with Sayback(tmp_path_factory.mktemp("fitted")) as sayback:
        sayback.configure(lite=True)
        sayback.add([Channel(channel="birds", name="birds", topic="finches", public=True), *community(800)])
        sayback.add(
            exchanged("ben", ASKED, "eve", SAID, times=12, hour=300, channel="birds", name="Evelyn Quill")
        )
        sayback.add([Feedback(shown=(Shown(text=SAID),), tapped=0, user="ben")])
        sayback.train(TrainOptions(soc2seq=False))
        yield sayback


def layout(value):
    """What is saved, without the values."""
    return sorted(value) if isinstance(value, dict) else type(value).__name__


def test_the_format_is_raised_whenever_what_is_saved_changes(fitted_home, request):
    found = {}
    for path in sorted(folder_of(fitted_home).glob("*.json")):
        found[path.name] = layout(json.loads(path.read_bytes()))
        if (arrays := path.with_suffix(".safetensors")).exists():
            kinds = {"".join(c for c in name if not c.isdigit()): a for name, a in load_file(arrays).items()}
            found[arrays.name] = sorted(f"{name} {each.dtype} {each.ndim}d" for name, each in kinds.items())
    for network in "trigger", "matcher-network":
        found[f"{network} inputs"] = load_file(folder_of(fitted_home) / f"{network}.safetensors")[
            "weight0"
        ].shape[1]
    found["response"] = layout(
        json.loads((folder_of(fitted_home) / "replies.json").read_bytes())["responses"][0]
    )
    recorded = request.path.parent / f"models-{FORMAT}.json"
    if not recorded.exists():
        recorded.write_text(json.dumps(found, indent=1))
        pytest.fail(f"Format {FORMAT} is new, so {recorded.name} was written. Commit it.")
    assert found == json.loads(recorded.read_text()), "What is saved has changed, so raise FORMAT."


def test_an_erasure_is_compacted_away_and_nothing_is_fitted_again(fitted_home):
    sayback = fitted_home
    weights = (folder_of(sayback) / "matcher-network.safetensors").read_bytes()
    usual, backlog = offered(sayback, "is the build green?", "person1"), sayback.admin.backlog
    assert mentions(offered(sayback, ASKED, "eve", "ben", channel="birds"), "zebrafinch")
    sayback.forget(user="eve")
    assert files_with(sayback, b"zebrafinch") == []
    assert (folder_of(sayback) / "matcher-network.safetensors").read_bytes() == weights
    assert not sayback.admin.is_rebuild_due and sayback.admin.backlog > backlog
    with Sayback(sayback.home) as restarted:
        assert offered(restarted, "is the build green?", "person1") == usual
    sayback.forget(channel="birds")
    assert (
        files_with(sayback, b"aviary")
        == files_with(sayback, b"finches")
        == files_with(sayback, b"quill")
        == []
    )


class Tally:
    """The least that a job can be: it counts the messages that remain."""

    @classmethod
    def load(cls, resources, folder):
        tally = cls()
        tally.resources, tally.ids = (
            resources,
            set(json.loads((folder / "tally.json").read_text()) if folder else ()),
        )
        return tally

    def observe(self, exchange, *, again=False):
        self.ids.add(exchange.message.id)

    def remove(self, removal):
        self.ids -= {id_ for _, id_ in removal.messages}

    def fit(self, history, training):
        self.ids.update(each.id for each in history.messages)
        return self

    def compact(self, history):
        return True

    def save(self, folder):
        (folder / "tally.json").write_text(json.dumps(sorted(self.ids)))

    note = read_ahead = flush = lambda *_: None


def test_one_line_adds_a_job_to_training_serving_and_compaction(sayback, monkeypatch):
    monkeypatch.setattr(building, "COMPONENTS", (*building.COMPONENTS, Tally))
    sayback.add([said("ana", "hello", id="a"), said("ana", "again", id="b")])
    sayback.train()
    sayback.add([said("ana", "later", id="c")])
    sayback.forget(channel="general", message="a")
    assert json.loads((folder_of(sayback) / "tally.json").read_text()) == ["b", "c"]
    with sayback._opened.engine.using(Tally) as (tally, _):
        assert tally.ids == {"b", "c"}


def test_other_requests_are_answered_while_the_encoder_runs(sayback):
    sayback.configure(lite=True)
    with sayback._opened.engine.using(Replier) as (replier, _):
        embed, began, may_end = replier._embed, threading.Event(), threading.Event()

    def slow(text):
        if text == "slow":
            began.set()
            assert may_end.wait(60)
        return embed(text)

    replier._embed = slow
    waiting = threading.Thread(target=sayback.suggest, args=["slow"])
    waiting.start()
    assert began.wait(60)
    sayback.add([said("ana", "zorblatt")])
    assert sayback.suggest("thanks a lot!").show and sayback.complete("zorb", user="ana").words
    assert waiting.is_alive()
    may_end.set()
    waiting.join()


def test_compaction_takes_back_all_that_an_undone_import_said(sayback):
    def knows_plan():
        return "quokkaplan" in str(sayback.complete("quokkap", user="eve", to=["ann"]))

    def proposed():
        return [each.channel for each in sayback.route("pasta and salad for lunch").channels]

    sayback.configure(lite=True)
    sayback.add([said("ann", "the quokkaplan is off", 5, "hr"), said("ann", "hello", 9, "hr", to=["eve"])])
    sayback.add([said("bob", "lunch is pasta and salad", 6, "food", public=True), said("bob", "hi all", 7)])
    imported = [said("ann", "hi", 2, "hr", to=["eve"]), Channel(channel="food", archived=True)]
    imported += exchanged("mallory@example.org", "how are you?", "bob", "fine thanks", channel="Divorce")
    sayback.store.import_records(imported, source="wrong")
    sayback.train()
    assert knows_plan() and "food" not in proposed()
    sayback.admin.undo_import(1)
    assert not knows_plan() and "food" in proposed()
    saved = b"".join(path.read_bytes() for path in folder_of(sayback).iterdir())
    assert b"mallory@" not in saved and b"Divorce" not in saved
