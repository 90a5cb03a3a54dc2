import pytest

from sayback.route.fitting.fingerprints import THRESHOLDS, Guess, accuracy, crossing, generic_curves


def test_the_generic_threshold_is_where_the_curves_cross():
    leads = [n / 1000 + 0.0005 for n in range(100)]
    right, wrong = [Guess("a", "a", lead) for lead in leads], [Guess("a", "b", lead) for lead in leads[:60]]
    right_but_generic, wrong_and_not = generic_curves(right + wrong)
    at = THRESHOLDS.searchsorted(0.0199)
    assert (right_but_generic[at], wrong_and_not[at]) == pytest.approx((20 / 160, 40 / 160))
    assert crossing(right + wrong) == 0.03


def test_busy_channels_have_an_equal_say():
    assert accuracy([Guess("big", "big", 0)] * 90 + [Guess("small", "big", 0)] * 10) == pytest.approx(0.5)
