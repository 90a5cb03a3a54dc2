"""What has been learned about one person, as an operator reviews it."""

import math
from dataclasses import dataclass

import numpy as np

from sayback.complete.answer import LearnedWord
from sayback.complete.state import CompletionState as WordMemory
from sayback.reply.habits import Column
from sayback.reply.state import ReplyState
from sayback.reply.wording import Kind
from sayback.text.spellings import key_of

_REPLIES = 10
_REACTIONS = 8
_CONTACTS = 5
_REPLIES_TO_EACH = 3


@dataclass(frozen=True, slots=True)
class Profile:
    """Texts with their counts, the commonest first. `contacts` has the replies to those answered most."""

    replies: list[tuple[str, int]]
    reactions: list[tuple[str, int]]
    contacts: dict[str, list[tuple[str, int]]]


def profile_of(user: str, state: ReplyState) -> Profile:
    habits = state.habits
    own = habits.uses.where(Column.AUTHOR, habits.number(user))
    # One message can count as both, so a person is shown by whichever they write more.
    written = max(own.where(Column.KIND, Kind.REPLY), own.where(Column.KIND, Kind.OPENER), key=len)
    answered = [person for person, _ in habits.tally(written, Column.RECIPIENT).most_common()]
    # Others' replies to someone who has been forgotten still carry that person's id.
    contacts = [person for person in answered if person != user and state.community.names.knows(person)][
        :_CONTACTS
    ]
    return Profile(
        replies=habits.tally(written, Column.TEXT).most_common(_REPLIES),
        reactions=habits.tally(own.where(Column.KIND, Kind.REACTION), Column.TEXT).most_common(_REACTIONS),
        contacts={
            person: habits.tally(
                written.where(Column.RECIPIENT, habits.number(person)), Column.TEXT
            ).most_common(_REPLIES_TO_EACH)
            for person in contacts
        },
    )


def most_telling_first(words: list[LearnedWord], state: WordMemory) -> list[LearnedWord]:
    """Orders a person's words by how far their use of each outruns the community's."""
    if not words:
        return []
    vocabulary = state.corpus.vocabulary
    everyone = np.bincount(state.corpus.words.values, minlength=len(vocabulary))
    own_share = sum(word.uses for word in words) / int(everyone[vocabulary.offerable.values].sum())

    def excess(word: LearnedWord) -> float:
        expected = own_share * int(everyone[vocabulary.ids[key_of(word.text)]])
        # The root keeps "the", used a little more than usual but very often, from coming first.
        return math.sqrt(word.uses) * math.log((word.uses + 1) / (expected + 1))

    return sorted(words, key=excess, reverse=True)
