import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayback.soc2seq.evaluation.ngram import KneserNey

sequences = st.lists(st.integers(0, 3), max_size=8)


@given(st.lists(sequences, max_size=20), sequences)
def test_the_next_word_has_a_proper_distribution(seen, prefix):
    model = KneserNey(seen, 5)
    assert sum(math.exp(model.log_probs([*prefix, word])[-1]) for word in range(5)) == pytest.approx(1)


def test_a_bigram_worked_by_hand():
    model = KneserNey([[0, 1], [0, 1], [2, 1]], 3, order=2)
    # Two bigrams come once and two twice, so the discount is 1/3. Word 1 follows two different words
    # and the others one each, so the unigrams' discount is 1/2.
    unigram = (2 - 1 / 2 + 1 / 2 * 3 / 3) / 4
    assert math.exp(model.log_probs([0, 1])[1]) == pytest.approx((2 - 1 / 3 + unigram / 3) / 2)


def test_it_looks_four_words_back():
    model = KneserNey([[0, 2, 2, 2, 0], [1, 2, 2, 2, 1]] * 5, 3)
    assert model.log_probs([0, 2, 2, 2, 0])[-1] > math.log(0.8) > model.log_probs([1, 2, 2, 2, 0])[-1]
