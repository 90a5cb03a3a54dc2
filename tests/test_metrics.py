from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayback.metrics import rouge_l, rouge_n

sequences = st.lists(st.sampled_from("ab好👍"), max_size=6)


def test_repeats_count_only_as_often_as_both_have_them():
    a, b = ["no", "no", "no", "way"], ["no", "way"]
    assert rouge_n(a, b, 1) == pytest.approx(2 / 3)
    assert rouge_n(a, b, 2) == pytest.approx(1 / 2)


def test_too_short_scores_nothing():
    assert rouge_n(["ok"], ["ok"], 2) == rouge_n([], [], 1) == rouge_l([], []) == 0


@given(sequences, sequences)
def test_rouge_l_matches_brute_force(a, b):
    longest = max(n for n in range(7) if set(combinations(a, n)) & set(combinations(b, n)))
    assert rouge_l(a, b) == pytest.approx(2 * longest / max(len(a) + len(b), 1))
