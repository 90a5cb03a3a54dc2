import numpy as np
import pytest

from sayback.arrays import log_softmax
from sayback.route.nudge import Cases, odds
from sayback.route.state import fair_share

CHANNELS = list("abcdef")
NO_CATCH_ALLS = np.zeros(len(CHANNELS), bool)


def posted(seed, count):
    draw = np.random.default_rng(seed)
    homes = draw.integers(len(CHANNELS), size=count)
    return log_softmax(2 * (draw.normal(size=(count, len(CHANNELS))) + np.eye(len(CHANNELS))[homes])), homes


@pytest.mark.parametrize("budget", [0.01, 0.02, 0.1])
@pytest.mark.parametrize("kept", [3, 6])
def test_the_budget_holds_for_new_messages_among_any_channels(budget, kept):
    threshold = Cases(CHANNELS, *posted(0, 8_000)).threshold(CHANNELS[:kept], NO_CATCH_ALLS[:kept], budget)
    log_chances, homes = posted(1, 100_000)
    chances = np.exp(log_softmax(log_chances[homes < kept, :kept]))
    nudged = (odds(chances, homes[homes < kept], NO_CATCH_ALLS[:kept]) > threshold).mean()
    assert 0.6 * budget < nudged < 1.15 * budget


def test_few_cases_or_no_budget_make_it_cautious():
    many = Cases(CHANNELS, *posted(0, 8_000))
    assert many.threshold(CHANNELS, NO_CATCH_ALLS, 0) == np.inf
    assert Cases().threshold(CHANNELS, NO_CATCH_ALLS, 0.2) > many.threshold(CHANNELS, NO_CATCH_ALLS, 0.2)


def test_small_channels_get_all_they_want_and_the_rest_share():
    assert fair_share([5, 100, 1_000, 2_000], 305) == 100
    assert fair_share([5, 10], 1_000) == 10
