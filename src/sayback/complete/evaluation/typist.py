"""Types a text again, key by key, taking each word as soon as it is offered."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

from sayback.complete.answer import Completions
from sayback.text.spellings import folded, is_offerable, key_of, located, split


@dataclass(slots=True)
class Typed:
    tally: Counter[str] = field(default_factory=Counter)
    # The spans of the text that did not have to be typed.
    completed: list[tuple[int, int]] = field(default_factory=list)
    # How long each keystroke's answer took.
    seconds: list[float] = field(default_factory=list)


def retype(text: str, complete: Callable[[str], Completions]) -> Typed:
    """Taking a word costs one key, and adds the space."""
    found = Typed()
    for start, spelling in located(text):
        if not is_offerable(key := key_of(spelling)) or text[start - 1 : start].strip():
            continue
        saved, phrases = 0, {}
        for typed in range(len(spelling)):
            asked = perf_counter()
            answer = complete(text[: start + typed])
            found.seconds.append(perf_counter() - asked)
            if answer.phrase:
                whole = [*map(folded, split(spelling[:typed] + answer.phrase))]
                phrases[tuple(whole)] = whole == [*map(folded, split(text[start:]))][: len(whole)]
            if key in (folded(word.text) for word in answer.words):
                saved = len(spelling) - typed
                found.completed.append((start + typed, start + len(spelling)))
                break
        tally = found.tally
        tally["words"] += 1
        tally["first keys right"] += saved == len(spelling)
        tally["keys"] += len(spelling) + 1
        tally["keys saved"] += saved
        tally["words with a phrase"] += bool(phrases)
        tally["phrases"] += len(phrases)
        tally["phrases right"] += sum(phrases.values())
    return found
