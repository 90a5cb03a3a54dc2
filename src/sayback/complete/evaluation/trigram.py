"""Completion's baseline: one trigram model for everyone, as a plain keyboard has."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest

from sayback.complete.draft import OFFERED
from sayback.text.spellings import EDGE, folded, is_offerable, key_of, split, unfinished


class Trigram:
    """Offers the commonest words after the last two, then after the last one, then anywhere.

    It knows nothing of people or of the screen, and is not held to the privacy rule. To stay small, it counts
    only after the contexts found in the texts that will be `asked`, which changes none of its answers.
    """

    def __init__(self, asked: Iterable[str]) -> None:
        self._following: dict[tuple[str, ...], Counter[str]] = {}
        for words in map(_words, asked):
            for at in range(2, len(words) + 1):
                self._following |= {(*words[at - length : at],): Counter() for length in (1, 2)}
        # By first letter, and all under "".
        self._starting: dict[str, Counter[str]] = defaultdict(Counter)

    def learn(self, text: str) -> None:
        words = _words(text)
        for at, word in enumerate(words):
            if is_offerable(word):
                self._starting[""][word] += 1
                self._starting[word[0]][word] += 1
                for context in (words[at - 2], words[at - 1]), (words[at - 1],):
                    if context in self._following:
                        self._following[context][word] += 1

    def offers(self, text: str) -> list[str]:
        typed = unfinished(text)
        words, start = _words(text[: len(text) - len(typed)]), folded(typed)
        following = [self._following.get((*words[-length:],), Counter()) for length in (2, 1)]
        found: list[str] = []
        for counts in (*following, self._starting[start[:1]]):
            fitting = (word for word in counts if word.startswith(start) and word not in found)
            found += nlargest(OFFERED - len(found), fitting, key=counts.__getitem__)
        return found


def _words(text: str) -> list[str]:
    return [EDGE, EDGE, *map(key_of, split(text))]
