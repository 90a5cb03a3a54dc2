"""Carries the likeliest word on into a phrase, for as long as the whole stays likely."""

from typing import NamedTuple

from sayback.community.names import Names
from sayback.complete.draft import Draft
from sayback.complete.guards import is_delicate, may_guess
from sayback.text.spellings import Head, folded, is_offerable, is_unspaced

_MOST_WORDS = 6
_GLANCE_MARGIN = 0.8


class Step(NamedTuple):
    """A word of a phrase, with the chance that the phrase is right up to and including it."""

    word: int
    chance: float


def extend(draft: Draft, head: Head, first: Step, names: Names, *, threshold: float) -> list[Step]:
    """Two or more words that start with `first`, or none. The counts alone choose those after it."""
    if first.chance < threshold:
        return []
    screen, steps = draft.screen, [first]
    while len(steps) < _MOST_WORDS:
        words = [*head.words, *(step.word for step in steps)]
        # Most likely words lead nowhere in particular, which shows without a whole prediction.
        if steps[-1].chance * draft.view.sameness(*words[-2:]) < threshold * _GLANCE_MARGIN:
            break
        chances = draft.counted(words)
        word = int(chances.argmax())
        chance = steps[-1].chance * float(chances[word])
        if chance < threshold or not is_offerable(screen.key(word)) or word in (step.word for step in steps):
            break
        steps.append(Step(word, chance))
    if len(steps) < 2:
        return []
    shown = {folded(each) for each in (*screen.spellings, *screen.name_spellings.values(), *head.spellings)}
    for at, step in enumerate(steps):
        usual = draft.speller.usual(step.word, head)
        is_new_name = screen.key(step.word) not in shown and draft.speller.may_be_name(step.word)
        if is_new_name or not (draft.may_offer(step.word) and may_guess(usual, shown, names)):
            del steps[at:]
            break
    return steps if len(steps) > 1 and not is_delicate(shown) else []


def written(draft: Draft, head: Head, steps: list[Step], typed: str) -> str:
    """The whole phrase, from the start of its first word."""
    text = ""
    for step in steps:
        word = draft.speller.spell(step.word, head, "" if text else typed)
        text += word if not text or (is_unspaced(word) and is_unspaced(head.spellings[-1])) else f" {word}"
        head = Head(head.text + text, [*head.spellings, word], [*head.words, step.word])
    return text
