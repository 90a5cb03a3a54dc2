import math
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from soc2seq_world import GIFT, PLACES, QUESTION, TINY, examples, graphs, people, train_without_dropout

from sayback.arrays import load_part, unit
from sayback.community.pairs import Exchange
from sayback.errors import SaybackError
from sayback.message import Message
from sayback.progress import Progress
from sayback.soc2seq.graph import Graphs
from sayback.soc2seq.lexicon import END, Persona
from sayback.soc2seq.model import Soc2Seq
from sayback.soc2seq.node2vec.embedding import embed_people
from sayback.soc2seq.training.config import VARIANTS, preset
from sayback.soc2seq.training.examples import Example, build_lexicon, example_of, targets_of, usable
from sayback.soc2seq.training.train import train_soc2seq

TRAIN, HELD_OUT = examples(200), examples(20, seed=1)
SMALL_PAPER = replace(preset("paper", 1), steps=6, layers=2, hidden_size=12, word_size=8, persona_size=4)
CONFIGS = {
    **{name: replace(TINY, variant=variant) for name, variant in VARIANTS.items()},
    "default": TINY,
    "paper": SMALL_PAPER,
    "smart-reply": replace(TINY, layers=2, projection_size=8, optimizer="adagrad", learning_rate=0.5),
    "joint": replace(TINY, social_loss=1.0),
    "post-alone": replace(TINY, earlier_tokens=0),
}


def log_probs(model, pairs=HELD_OUT):
    return np.concatenate([model.read(e.post, e.poster, e.replier).word_log_probs(e.reply) for e in pairs])


def tables(model, folder):
    model.save(folder)
    return load_part(folder, "soc2seq")[0]


class Watcher(Progress):
    def __init__(self, interrupt_at=None):
        self.interrupt_at, self.done, self.notes = interrupt_at, 0, []

    @contextmanager
    def step(self, name, total=None):
        def advance(steps):
            self.done += steps
            if self.done == self.interrupt_at:
                raise KeyboardInterrupt

        self.total = total
        yield advance

    def note(self, text):
        self.notes.append(text)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("name", CONFIGS)
def test_the_exported_model_agrees_with_the_trained_one(name):
    # With large weights, every part of the network shows in the result.
    config = replace(CONFIGS[name], uniform_start=0.7, steps=3)
    trained = train_soc2seq(TRAIN, HELD_OUT, people(), config, graphs=graphs())
    model, pairs = trained.model(), usable(HELD_OUT, CONFIGS[name])
    assert math.exp(-log_probs(model, pairs).mean()) == pytest.approx(trained.perplexity, rel=1e-4)
    stepped = [model.read(e.post, e.poster, e.replier).score([e.reply])[0] for e in pairs]
    assert sum(stepped) == pytest.approx(log_probs(model, pairs).sum(), rel=1e-4)


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_hears_what_it_should_and_nothing_else(name):
    variant = VARIANTS[name]
    model = train_soc2seq(TRAIN, [], people(), CONFIGS[name]).model()

    def matters(poster=Persona(), replier=Persona()):  # noqa: B008
        told, untold = model.read(GIFT, poster, replier), model.read(GIFT, Persona(), Persona())
        return bool(told.score([("yep",)]) != untold.score([("yep",)]))

    somebody, somewhere = Persona("y0"), Persona(place=PLACES["cheers"])
    assert matters(replier=somebody) == (variant.person != "none")
    assert matters(replier=somewhere) == variant.place
    assert matters(replier=Persona("new", neighbours={"y0": 1})) == variant.social
    assert matters(poster=replace(somewhere, person="y0")) == variant.both_sides


@pytest.mark.parametrize(("name", "moves"), [("social-frozen", False), ("social-tuned", True)])
def test_only_tuning_moves_people_apart(name, moves, tmp_path):
    saved = tables(train_soc2seq(TRAIN, [], people(), CONFIGS[name]).model(), tmp_path)
    np.testing.assert_array_equal(saved["graph"][1:], people().table)
    assert (np.ptp(saved["people"] - saved["graph"], axis=0).max() > 1e-4) == moves


def test_the_joint_loss_draws_neighbours_together(tmp_path):
    unplaced = replace(people(), table=np.random.default_rng(0).normal(0, 0.1, (12, 16)).astype(np.float32))
    goodbyes = [example for example in TRAIN if example.reply[0] == "see"]

    def closeness(weight):
        config = replace(TINY, steps=40, social_loss=weight, learning_rate=0.02)
        model = train_soc2seq(goodbyes, [], unplaced, config, graphs=graphs()).model()
        one, other = np.split(unit(tables(model, tmp_path)["people"][1:]), 2)
        return (one @ one.T).mean() - (one @ other.T).mean()

    assert closeness(1.0) > closeness(0.0) + 0.3


@pytest.mark.parametrize("optimizer", ["adam", "sgd", "adagrad"])
def test_an_interrupted_run_resumes_to_the_same_model(optimizer, tmp_path):
    config = replace(TINY, steps=30, checks=3, optimizer=optimizer)
    with pytest.raises(KeyboardInterrupt):
        train_soc2seq(TRAIN, HELD_OUT, people(), config, checkpoints=tmp_path, progress=Watcher(25))
    watcher = Watcher()
    resumed = train_soc2seq(TRAIN, HELD_OUT, people(), config, checkpoints=tmp_path, progress=watcher)
    whole = train_soc2seq(TRAIN, HELD_OUT, people(), config)
    assert watcher.done == watcher.total == 10
    for trained in (resumed, whole):
        trained.catch_up(HELD_OUT)
    np.testing.assert_array_equal(log_probs(resumed.model()), log_probs(whole.model()))


@pytest.mark.parametrize("change", ["data", "config", "seed", "damage"])
def test_a_checkpoint_that_does_not_fit_is_replaced(change, tmp_path):
    train_soc2seq(TRAIN, [], people(), TINY, checkpoints=tmp_path)
    if change == "damage":
        next(tmp_path.iterdir()).write_bytes(b"half a file")
    pairs = TRAIN[1:] if change == "data" else TRAIN
    config = replace(TINY, dropout=0.3) if change == "config" else TINY
    watcher = Watcher()
    train_soc2seq(
        pairs, [], people(), config, checkpoints=tmp_path, seed=int(change == "seed"), progress=watcher
    )
    assert watcher.done == TINY.steps
    assert len(list(tmp_path.iterdir())) == 1


def test_training_stops_when_it_no_longer_helps_and_keeps_its_best():
    contrary = [replace(example, reply=("mate", "you", "thanks")) for example in HELD_OUT]
    watcher = Watcher()
    config = replace(TINY, steps=400, checks=40, patience=2, learning_rate=0.02)
    trained = train_soc2seq(TRAIN, contrary, people(), config, progress=watcher)
    assert trained.steps < 100
    assert "stopped improving" in watcher.notes[0]
    assert math.exp(-log_probs(trained.model(), contrary).mean()) == pytest.approx(
        trained.perplexity, rel=1e-4
    )


def test_catching_up_learns_a_person_first_seen_in_the_held_out_pairs():
    newest = [Example(QUESTION, ("indeed",), Persona(), Persona("new"))] * 100
    trained = train_soc2seq(TRAIN, newest, people(), replace(TINY, steps=60, patience=10))

    def lead(model):
        theirs, anyone = (model.read(QUESTION, Persona(), Persona(who)) for who in ("new", None))
        return (theirs.score([("indeed",)]) - anyone.score([("indeed",)]))[0]

    before = trained.model()
    trained.catch_up(newest)
    assert lead(before) == 0 < lead(trained.model())


def test_a_history_with_no_people_and_no_places_still_trains():
    nameless = [Example(example.post, example.reply, Persona(), Persona()) for example in TRAIN]
    trained = train_soc2seq(nameless, [], embed_people(Graphs.of([])), TINY)
    trained.catch_up([])
    assert np.isfinite(log_probs(trained.model())).all()


def test_two_processes_train_the_same_model_as_one(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    script = tmp_path / "train.py"
    script.write_text(
        """
import pathlib, sys
import torch
from sayback.soc2seq.training.parallel import team
with team() as leads:
    if leads:
        from soc2seq_world import train_without_dropout
        assert torch.distributed.get_world_size() == 2
        train_without_dropout().save(pathlib.Path(sys.argv[1]))
    print("leads" if leads else "helped")
""",
        encoding="utf-8",
    )
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | loopback | {"PYTHONPATH": os.pathsep.join(paths)}
    printed = subprocess.check_output(
        [sys.executable, *launch, script, tmp_path], env=environment, timeout=300
    )
    assert printed.count(b"leads") == printed.count(b"helped") == 1
    np.testing.assert_allclose(
        log_probs(Soc2Seq.load(tmp_path)), log_probs(train_without_dropout()), atol=1e-3
    )


def test_an_example_has_words_alone_and_the_best_known_place():
    post = Message(id="1", channel="c", author="ann", text="", location=("France",))
    reply = Message(id="2", channel="c", author="bob", text="")
    places = {"ann": ("US", "Austin"), "bob": ("UK", "Leeds")}
    example = example_of(Exchange((post,), reply, is_reply=True), "Done?", "{name} Yes, done! 👍", places)
    assert example.reply == ("yes", "done", "👍")
    assert (example.poster, example.replier) == (
        Persona("ann", ("fr", "", "")),
        Persona("bob", PLACES["cheers"]),
    )


def test_a_reply_that_is_cut_short_has_no_end():
    config = replace(TINY, reply_tokens=3)
    lexicon = build_lexicon(TRAIN, config)
    assert [END in targets_of(("see",) * n, lexicon, config) for n in (2, 3, 4)] == [True, False, False]


def test_the_paper_keeps_only_long_posts_and_clean_pairs():
    kept = Example("what film is good on netflix ?", ("alien",), Persona(), Persona())
    dropped = [replace(kept, post="is it any good ? !"), replace(kept, reply=("fuck", "off"))]
    assert usable([kept, *dropped], preset("paper", 3)) == [kept]
    with pytest.raises(SaybackError, match="paper's filter"):
        train_soc2seq(dropped, [], people(), SMALL_PAPER)


@pytest.mark.parametrize(
    "change", [{"steps": 0}, {"projection_size": 999}, {"social_loss": 1.0, "variant": VARIANTS["plain"]}]
)
def test_impossible_settings_are_refused(change):
    with pytest.raises(SaybackError):
        replace(TINY, **change)


def test_divergence_is_reported_and_not_exported():
    with pytest.raises(SaybackError, match="diverged"):
        train_soc2seq(TRAIN, [], people(), replace(TINY, learning_rate=1e30))
