import random

import numpy as np
from chats import said

from sayback import TrainOptions, Turn
from sayback.arrays import unit
from sayback.reply.signals import taste

# Two kinds of thanks, and two kinds of laughter.
DIRECTIONS = unit(np.array([[1, 0.1], [1, -0.1], [-1, 0.1], [-1, -0.1]], np.float32))
USUAL = np.array([0.4, 0.1, 0.4, 0.1])


def test_taste_favours_replies_like_a_persons_own_even_if_they_never_wrote_them():
    scores = taste(np.array([0.9, 0, 0.1, 0]), USUAL, DIRECTIONS)
    assert scores[1] > 0 > scores[3]


def test_someone_with_no_habits_has_no_taste():
    assert not taste(USUAL, USUAL, DIRECTIONS).any()


def test_the_reply_follows_from_what_the_user_wrote_some_turns_ago(sayback):
    answers = {
        "my tests are failing": "good catch",
        "who wants lunch": "see you there",
        "which photo is best": "lovely",
        "the door is locked": "that worked",
    }
    draw = random.Random(0)

    def talk(opening, user, other, third):
        return [(user, opening), (third, "hmm"), (other, "try the one on the left")]

    for n in range(250):
        people, opening = draw.sample([f"person{n}" for n in range(12)], 3), draw.choice(list(answers))
        turns = [*talk(opening, *people), (people[0], answers[opening])]
        sayback.add([said(author, text, 60 * n + at) for at, (author, text) in enumerate(turns)])
    sayback.train(TrainOptions(soc2seq=False))
    for opening, answer in answers.items():
        turns = [Turn(author=who, text=text) for who, text in talk(opening, "person1", "person2", "person3")]
        found = sayback.suggest(turns, user="person1", channel="general", always=True)
        assert found.suggestions[0].text == answer
