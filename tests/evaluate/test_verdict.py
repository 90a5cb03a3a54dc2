import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from sayback.admin.report.verdict import advice, compared, headline
from sayback.complete.evaluation.trigram import Trigram
from sayback.evaluate.estimates import difference, mean
from sayback.evaluate.report import Estimate


def finding(cases, low, high):
    figure = Estimate(0.5, 0.48, 0.52)
    return compared("replies", cases, figure, figure, Estimate((low + high) / 2, low, high))


AHEAD, UNCLEAR, BEHIND = finding(500, 0.02, 0.1), finding(100, -0.04, 0.12), finding(500, -0.1, -0.02)


def test_cases_and_the_interval_decide():
    found = [AHEAD, UNCLEAR, BEHIND, finding(5_000, -0.01, 0.02), finding(29, 0.5, 0.9)]
    assert [each.standing for each in found] == ["ahead", "unclear", "behind", "level", "too few"]


def test_the_headline_tells_too_little_history_from_no_gain():
    assert headline({"replies": AHEAD, "completion": AHEAD, "routing": AHEAD}) == (
        "This history is enough for replies, completion and routing."
    )
    assert headline({"replies": UNCLEAR, "completion": AHEAD, "routing": BEHIND}) == (
        "This history is enough for completion, but too little to judge replies. "
        "Sayback does not beat a simple method at routing here."
    )
    assert headline({"replies": replace(AHEAD, task="reactions")}) == "This history is enough for reactions."


def test_advice_names_only_what_would_help():
    assert advice({"replies": AHEAD}, trained_on=9_000, test_messages=1_000, asked=100) == []
    first, second = advice({"replies": UNCLEAR}, trained_on=9_000, test_messages=1_000, asked=100)
    assert "--limit" in first and "--test-share" in first and "4 times" in second
    assert "--" not in advice({"replies": UNCLEAR}, trained_on=700, test_messages=300, asked=300)[0]
    plain = advice({"replies": UNCLEAR}, trained_on=9_000, test_messages=1_000, asked=100, has_options=False)
    assert plain == ["For a firmer answer, import more history.", second]


@pytest.mark.parametrize("hits", [0, 5])
def test_none_or_all_of_a_few_is_no_certainty(hits):
    found, exact = mean([bool(hits)] * 5, seed=0), binomtest(hits, 5).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high))


def test_a_gain_is_seldom_claimed_where_there_is_none():
    assert difference([1] * 4 + [0] * 36, seed=0).low <= 0 < difference([1] * 12 + [0] * 28, seed=0).low
    draw = np.random.default_rng(0)
    trials = [draw.choice([-1, 0, 1], 40, p=[0.08, 0.84, 0.08]).tolist() for _ in range(60)]
    assert sum(difference(each, seed=0).low > 0 for each in trials) <= 2


def test_the_baseline_backs_off_as_plain_counting_does():
    draw = random.Random(0)
    vocabulary = ["ant", "apple", "art", "axe", "bee", "bus", "cat", "cow"]
    texts = [draw.choices(vocabulary, weights=range(8, 0, -1), k=6) for _ in range(60)]
    trigram = Trigram(" ".join(words) for words in texts[50:])
    for words in texts[:50]:
        trigram.learn(" ".join(words))
    seen = [("", "", *words)[at : at + 3] for words in texts[:50] for at in range(6)]

    def rank(word, before):
        counts = [sum(each[2 - n :] == (*before[2 - n :], word) for each in seen) for n in (2, 1, 0)]
        return next((-level, count) for level, count in enumerate(counts) if count)

    for words in texts[50:]:
        for at in range(6):
            before = ("", "", *words)[at : at + 2]
            for typed in ("", words[at][0]):
                best = sorted((rank(w, before) for w in vocabulary if w.startswith(typed)), reverse=True)
                offered = trigram.offers(" ".join([*words[:at], typed]))
                assert [rank(word, before) for word in offered] == best[:3]
