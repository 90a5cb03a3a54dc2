from dataclasses import replace

import numpy as np
import pytest
from topics import talk

from sayback.community.pairs import exchanges
from sayback.community.privacy import Privacy
from sayback.events import Removal
from sayback.route import window
from sayback.route.persistence import blank_state
from sayback.route.profile import HALF_LIVES
from sayback.route.words import TextFeatures, term_of


@pytest.fixture
def learned(encoder):
    def learned(*batches):
        privacy = Privacy()
        state = blank_state(privacy, lambda texts: np.array([encoder.encode(text) for text in texts]))
        for batch in batches:
            for exchange in exchanges(batch):
                privacy.see(exchange.message)
                state.observe(exchange)
            state.flush()
        return state

    return learned


def assert_same(one, other):
    for part in ("terms", "term_counts", "totals", "vector_sums"):
        np.testing.assert_allclose(getattr(one, part), getattr(other, part), atol=1e-4)
    assert one.window.ids.tolist() == other.window.ids.tolist()


def test_counts_agree_with_brute_force(learned):
    messages = talk("baking", 30)
    profile = learned(messages).profile("baking")
    has_word = np.array(["flour" in message.text.split() for message in reversed(messages)])
    expected = [(0.5 ** (np.arange(30) / life) * has_word).sum() for life in HALF_LIVES]
    assert has_word.any()
    assert profile.term_counts[profile.terms.searchsorted(term_of("flour"))] == pytest.approx(expected)


def test_the_order_of_arrival_does_not_matter(learned):
    messages = talk("baking", 30)
    assert_same(learned(messages[20:], messages[:20]).profile("baking"), learned(messages).profile("baking"))


def test_a_window_keeps_only_the_newest(learned, monkeypatch):
    monkeypatch.setattr(window, "SIZE", 12)
    messages = talk("baking", 30)
    assert_same(
        learned(messages[:9], messages[9:]).profile("baking"), learned(messages[-12:]).profile("baking")
    )


def test_forgetting_equals_never_having_learned(learned):
    messages = talk("baking", 30)
    state = learned(messages)
    state.remove(Removal(people=frozenset(["ana"])))
    assert_same(
        state.profile("baking"), learned([m for m in messages if m.author != "ana"]).profile("baking")
    )


def test_a_backlog_is_encoded_only_in_part(learned):
    state, messages = learned([]), talk("baking", 30)
    for exchange in exchanges([replace(message, public=True) for message in messages]):
        state.directory.privacy.see(exchange.message)
        state.observe(exchange)
    state.flush(most_encoded=4)
    assert state.windows["baking"].vector_counts.tolist() == [0] * 26 + [1] * 4


def test_topic_words_leave_out_grammar_names_links_code_and_secrets():
    text = (
        "@omar thanks, the Oven's thermostat `rm -rf` broke: https://example.com/manual password: hunter2x9"
    )
    assert TextFeatures.of(text).words == ("oven", "thermostat", "broke", "password")
