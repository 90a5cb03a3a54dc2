import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from sayback.arrays import unit
from sayback.route import movers
from sayback.route.lexicon import WordVectors
from sayback.route.movers import Bag, FingerprintSet, move

WORDS = [
    "obama",
    "speaks",
    "media",
    "illinois",
    "president",
    "greets",
    "press",
    "chicago",
    "band",
    "gave",
    "concert",
    "japan",
]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("obama speaks media illinois", "president greets press chicago"),
        ("obama obama obama speaks", "band gave concert concert japan obama"),
        ("press", "media media band"),
        ("band concert", "concert band"),
    ],
)
def test_distances_agree_with_gensim(encoder, one, other):
    vectors = encoder.encode_all(WORDS)
    reference = KeyedVectors(vectors.shape[1])
    reference.add_vectors(WORDS, vectors)
    lexicon = WordVectors(WORDS, np.arange(len(WORDS)), vectors, None)
    ours = move(lexicon.bag(one.split())[1], lexicon.bag(other.split())[1]).distance
    assert ours == pytest.approx(reference.wmdistance(one.split(), other.split()), abs=1e-5)


def random_search(seed, channels, dimensions):
    draw = np.random.default_rng(seed)
    vectors = unit(draw.normal(size=(150, dimensions)) + 0.5).astype(np.float32)
    rows = [draw.choice(150, draw.integers(1, 30), replace=False) for _ in range(channels)]
    shares = [draw.dirichlet(np.ones(len(each))) for each in rows]
    said = draw.choice(150, draw.integers(1, 10), replace=False)
    text = Bag(vectors[said], draw.dirichlet(np.ones(len(said))))
    everyone = [move(text, Bag(vectors[r], s)).distance for r, s in zip(rows, shares, strict=True)]
    return FingerprintSet(vectors, rows, shares), text, everyone


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([2, 8, 64]), st.integers(1, 5))
def test_pruning_never_changes_the_winners(seed, channels, dimensions, count):
    index, text, everyone = random_search(seed, channels, dimensions)
    found = index.nearest(text, count)
    assert [distance for _, distance in found] == pytest.approx(sorted(everyone)[:count], abs=1e-4)
    assert [everyone[at] for at, _ in found] == pytest.approx(sorted(everyone)[:count], abs=1e-4)


def test_pruning_spares_most_fingerprints(monkeypatch):
    index, text, _ = random_search(0, 200, 64)
    solved, solve = [], movers._solve
    monkeypatch.setattr(movers, "_solve", lambda *problem: solved.append(1) or solve(*problem))
    index.nearest(text)
    assert 0 < len(solved) < 50
