import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from soc2seq_world import GIFT, PARTING, PLACES, QUESTION, TINY, examples, people

from sayback.errors import SaybackError
from sayback.soc2seq.lexicon import Persona
from sayback.soc2seq.model import Soc2Seq
from sayback.soc2seq.training.train import train_soc2seq

ANYONE = Persona()
WORDS = ["yep", "indeed", "see", "you", "soon", "later", "cheers", "thanks", "mate"]
reply_sets = st.lists(st.lists(st.sampled_from([*WORDS, "zebra", "好"]), max_size=4).map(tuple), max_size=40)


@pytest.fixture(scope="module")
def model():
    return train_soc2seq(examples(600), [], people(), replace(TINY, steps=300, learning_rate=0.02)).model()


@pytest.fixture(scope="module")
def reading(model):
    return model.read(PARTING, ANYONE, ANYONE)


def best(model, post, replier):
    return model.read(post, ANYONE, replier).generate(count=1)[0][0]


def test_the_reply_follows_the_post_the_person_and_the_place(model):
    assert best(model, PARTING, ANYONE).startswith("see you")
    assert [best(model, QUESTION, Persona(person)) for person in ("y0", "i0")] == ["yep", "indeed"]
    assert [best(model, GIFT, Persona(place=p)) for p in PLACES.values()] == ["cheers mate", "thanks mate"]


def test_an_unseen_city_leans_on_its_country(model):
    assert best(model, GIFT, Persona(place=("gb", "gb/york", ""))) == "cheers mate"
    assert best(model, GIFT, Persona(place=("us", "us/reno", ""))) == "thanks mate"


def test_a_newcomer_talks_like_their_neighbours(model):
    assert best(model, QUESTION, Persona("new", neighbours={"y1": 2, "y2": 1, "stranger": 9})) == "yep"
    assert best(model, QUESTION, Persona("new", neighbours={"i1": 1})) == "indeed"


@given(replies=reply_sets)
def test_scores_match_scoring_each_reply_alone(reading, replies):
    alone = [reading.word_log_probs(reply).sum() for reply in replies]
    np.testing.assert_allclose(reading.score(replies), alone, atol=1e-3)


def test_more_replies_than_one_batch_are_all_scored(reading):
    replies = list(product(WORDS, repeat=3))
    np.testing.assert_allclose(reading.score(replies)[::-1], reading.score(replies[::-1]), atol=1e-3)


@given(replies=reply_sets, beam=st.integers(1, 5), data=st.data())
def test_the_search_gives_exact_scores_and_every_reply_asked_for(model, reading, replies, beam, data):
    also = data.draw(st.lists(st.integers(0, len(replies) - 1), max_size=5)) if replies else []
    found = reading.search(model.trie(replies), beam=beam, also=also)
    assert found.keys() >= set(also)
    assert bool(found) == bool(replies)
    np.testing.assert_allclose(list(found.values()), reading.score(replies)[list(found)], atol=1e-3)


@given(replies=reply_sets)
def test_a_beam_as_wide_as_the_set_misses_nothing(model, reading, replies):
    assert len(reading.search(model.trie(replies), beam=40)) == len(replies)


def test_a_narrow_beam_finds_the_best_among_thousands_and_finishes_few(model, reading):
    replies = [reply for length in range(1, 5) for reply in product(WORDS, repeat=length)]
    found = reading.search(model.trie(replies), beam=4)
    assert reading.score(replies).argmax() == max(found, key=found.get)
    assert len(found) <= 4 * 4


def test_free_generation_matches_brute_force(reading):
    replies = [reply for length in range(1, 4) for reply in product(WORDS, repeat=length)]
    scores = reading.score(replies)
    top = np.argsort(-scores)[:10]
    texts, found = zip(*reading.generate(max_tokens=3), strict=True)
    assert list(texts) == [" ".join(replies[at]) for at in top]
    np.testing.assert_allclose(found, scores[top], atol=1e-3)


@pytest.mark.parametrize("options", [{"beam": 0}, {"beam": 10**6}, {"max_tokens": 10**6}, {"count": 0}])
def test_generation_past_its_limits_is_refused(reading, options):
    with pytest.raises(SaybackError, match="Cannot generate"):
        reading.generate(**options)


def test_unknown_words_share_one_probability():
    rare = [replace(example, reply=(f"rare{n}",)) for n, example in enumerate(examples(20))]
    model = train_soc2seq(examples(50) + rare, [], people(), TINY).model()
    reading = model.read(QUESTION, ANYONE, ANYONE)
    assert model.knows(("see", "you"))
    assert not any(model.knows(("see", word)) for word in ("rare1", "build", "<end>"))
    assert reading.score([("rare1",)])[0] == pytest.approx(reading.word_log_probs(["x"]).sum() - np.log(20))


@pytest.mark.parametrize("post", ["", "🎉", "word " * 40_000, "x" * 200_000], ids=len)
def test_any_post_can_be_read(model, post):
    assert np.isfinite(model.read(post, ANYONE, ANYONE, post).score([("yep",)])).all()


def test_a_saved_model_answers_alike_without_torch(model, tmp_path):
    model.save(tmp_path)
    script = """
import pathlib, sys
from sayback.soc2seq.lexicon import Persona
from sayback.soc2seq.model import Soc2Seq
model = Soc2Seq.load(pathlib.Path(sys.argv[1]))
print(model.read("fix", Persona("i0"), Persona("y0", ("gb", "", ""))).generate())
assert not {"torch", "onnx", "numba", "scipy"} & sys.modules.keys()
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], encoding="utf-8")
    assert printed.strip() == str(model.read("fix", Persona("i0"), Persona("y0", ("gb", "", ""))).generate())
    assert Soc2Seq.is_in(tmp_path)
