"""Measures, without training, how sure routing gets about messages that are where they belong.

Each stretch of time is taken out of the channels in turn, and its messages are routed by the rest.
"""

from collections.abc import Iterator

import numpy as np

from sayback.route import signals
from sayback.route.nudge import Cases
from sayback.route.state import RoutingState
from sayback.route.weights import RoutingWeights
from sayback.route.window import Window
from sayback.route.words import FEWEST_TOPIC_WORDS, TextFeatures

_FOLDS = 4
_MOST_CASES = 600


def cross_validate(state: RoutingState, tuning: RoutingWeights) -> Cases:
    channels = state.in_use()[0]
    windows = {channel: state.profile(channel).window for channel in channels}
    stride = 1 + sum(len(window.vectors) for window in windows.values()) // _MOST_CASES
    rows, homes = [], []
    for fold in range(_FOLDS):
        rest, held_out = state.fork(), {}
        for channel, window in windows.items():
            is_held_out = np.zeros(len(window), bool)
            is_held_out[np.array_split(np.flatnonzero(window.vector_counts), _FOLDS)[fold]] = True
            held_out[channel] = window.picked(np.flatnonzero(is_held_out)[fold % stride :: stride])
            rest.windows[channel] = window.without(is_held_out)
        for home, channel in enumerate(channels):
            for query in _queries(held_out[channel], state):
                rows.append(signals.log_chances(query, channels, rest, tuning)[0])
                homes.append(home)
    log_chances = np.array(rows, np.float16).reshape(-1, len(channels))
    return Cases(channels, log_chances, np.array(homes, np.int32))


def _queries(window: Window, state: RoutingState) -> Iterator[signals.Query]:
    """Those of the messages that have a subject, as only they are ever nudged."""
    for message in window.split(range(len(window) + 1)):
        said = tuple(state.lexicon.words[number] for number in message.words.tolist())
        if len(set(said)) >= FEWEST_TOPIC_WORDS:
            words, bag = state.lexicon.bag(said, most_new=0) or ([], None)
            features = TextFeatures("", message.terms, said, len(said))
            yield signals.Query(features, message.vectors[0], words, bag)
