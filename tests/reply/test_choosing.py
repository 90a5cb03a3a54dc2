from itertools import combinations

import numpy as np

from sayback.reply.choosing import Method, choose
from sayback.reply.ranking import Shortlist
from sayback.reply.starter.situations import BankMatch


def pick(replies, *, decision=0.0, popularity=None, **method):
    """`replies` are (phrase, intent, polarity, chance)."""
    phrases, intents, polarities, chances = zip(*replies, strict=True)
    nothing = np.zeros(len(replies))
    shortlist = Shortlist(
        rows=np.arange(len(replies)),
        signals={"popularity": np.log(popularity) if popularity else nothing},
        intents=np.array(intents),
        polarities=np.array(polarities),
        bank=nothing,
        recalled=nothing,
        experience=0,
        familiarity=0,
    )
    reading = BankMatch(nothing, nothing, decision, 0.0)
    return [phrases[at] for at in choose(shortlist, np.array(chances), phrases, reading, Method(**method))]


EAGER = [
    ("yes", 0, 1, 0.4),
    ("yep", 0, 1, 0.3),
    ("sure", 1, 1, 0.15),
    ("done", 2, 1, 0.1),
    ("no", 3, -1, 0.01),
]


def test_never_two_of_one_intent():
    assert pick(EAGER) == ["yes", "sure", "done"]


def test_never_two_that_look_alike():
    assert pick([("ok thanks", 0, 0, 0.5), ("thanks", 1, 0, 0.2), ("hmm", 2, 0, 0.01)]) == [
        "ok thanks",
        "hmm",
    ]


def test_a_decision_gets_both_sides():
    assert pick(EAGER, decision=1) == ["yes", "sure", "no"]
    mirrored = [(phrase, intent, -polarity, chance) for phrase, intent, polarity, chance in EAGER]
    assert pick(mirrored, decision=1) == ["yes", "sure", "no"]
    vague = [("hmm", 4, 0, 0.9), ("why", 5, 0, 0.9), ("lol", 6, 0, 0.9), *EAGER]
    assert set(pick(vague, decision=1)) == {"hmm", "yes", "no"}


def test_a_reply_that_fits_everything_is_marked_down():
    replies = [("lol", 0, 0, 0.3), ("congrats", 1, 0, 0.28)]
    assert pick(replies, popularity=[0.2, 0.001])[0] == "congrats"
    assert pick(replies, popularity=[0.2, 0.001], specificity=0)[0] == "lol"


def test_choosing_jointly_favours_an_intent_whose_chance_is_spread():
    spread = [(word, 0, 0, 0.1) for word in ("thanks", "cheers", "ta", "merci")]
    assert pick([*spread, ("hmm", 1, 0, 0.12)])[0] == "thanks"
    assert pick([*spread, ("hmm", 1, 0, 0.12)], jointly=False)[0] == "hmm"


def test_one_by_one_it_finds_the_likeliest_three_of_distinct_intents():
    draw = np.random.default_rng(0)
    for _ in range(20):
        replies = [(chr(0x4E00 + n), n % 4, 0, draw.random()) for n in range(9)]
        lawful = (three for three in combinations(replies, 3) if len({each[1] for each in three}) == 3)
        best = max(lawful, key=lambda three: sum(each[3] for each in three))
        assert set(pick(replies, jointly=False)) == {each[0] for each in best}
