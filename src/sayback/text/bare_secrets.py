"""Masks secrets that have no label of their own, where a neighbouring message asks for them or names them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import TypeVar

import regex

from sayback.message import Message, Turn, thread_of
from sayback.text.dictionary import is_common, is_everyday
from sayback.text.memo import memoised
from sayback.text.prepare import own_words
from sayback.text.secrets import ORDINARY, Cue, cue_in
from sayback.text.tokens import SECRET, words
from sayback.text.wordlists import read_words

T = TypeVar("T", bound=Turn)

# In turns. An answer usually comes at once, but people also say "one sec" and go to look.
NEAR, FAR = 3, 12
_HARMLESS = ORDINARY | read_words("secrets", "replies")
SHORT = 100
_BARE_WORDS = 3
_CHUNK = regex.compile(r"[^\s{}]+(?![^\s{}]*\})")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’*_"
# What a longer message introduces as the thing to type.
_INTRODUCED = regex.compile(
    r"(?<=(?:\b(?:it['’]?s|it is|should be|use|try|type|enter)|:) )(?:[^\s.,;!?]+ ?){1,6}(?=[.,;!?\n]|\Z)",
    regex.IGNORECASE,
)


class Suspicion(IntEnum):
    """How strongly a message's neighbours suggest that it is a secret."""

    NONE = 0
    # Only a message of a few words is masked.
    SLIGHT = 1
    # So are the uncommon words of a short message.
    FAIR = 2
    # Any short message is masked, and the parts of a long one that could be the secret.
    STRONG = 3


# What each cue says of the turns after it, and of those before it, nearest first.
_AFTER = {
    Cue.MENTIONS: [Suspicion.SLIGHT] * NEAR,
    Cue.LABELS: [Suspicion.STRONG] + [Suspicion.FAIR] * (NEAR - 1),
    Cue.ASKS: [Suspicion.STRONG] * NEAR + [Suspicion.FAIR] * (FAR - NEAR),
}
_BEFORE = {Cue.MENTIONS: _AFTER[Cue.MENTIONS], Cue.LABELS: _AFTER[Cue.LABELS], Cue.ASKS: []}

# Each message is read again as a neighbour of the next few.
_cue_in = memoised(1_024)(cue_in)


def cue_of(turn: Turn) -> Cue:
    asks = turn.subject and _cue_in(turn.subject) == Cue.ASKS
    return Cue.ASKS if asks else _cue_in(turn.text)


def masked_turns(turns: Sequence[T]) -> list[T]:
    """One conversation, oldest first, without its bare secrets."""
    suspicions = [Suspicion.NONE] * len(turns)
    for at, suspicion in _suspects([cue_of(turn) for turn in turns]):
        suspicions[at] = max(suspicions[at], suspicion)
    return list(map(_masked, turns, suspicions))


def masked_messages(messages: Sequence[Message]) -> list[Message]:
    """The same for messages of any conversations. Threads, replies and mentions make neighbours too."""
    cues = [cue_of(message) for message in messages]
    if not any(cues):
        return list(messages)
    suspicions = [Suspicion.NONE] * len(messages)
    for places in _conversations(messages):
        for at, suspicion in _suspects([cues[place] for place in places]):
            suspicions[places[at]] = max(suspicions[places[at]], suspicion)
    return list(map(_masked, messages, suspicions))


def may_answer_request(turn: Turn, *, turns_between: int) -> bool:
    return turns_between < FAR and _masked(turn, _AFTER[Cue.ASKS][turns_between]) is not turn


def _masked(turn: T, suspicion: Suspicion) -> T:
    if not suspicion:
        return turn
    text = own_words(turn.text, is_mail=turn.subject is not None)
    kept = _masked_text(text, suspicion)
    return turn if kept == text else replace(turn, text=kept)


def _suspects(cues: Sequence[Cue]) -> Iterator[tuple[int, Suspicion]]:
    for at, cue in enumerate(cues):
        if cue == Cue.LABELS:
            yield at, Suspicion.FAIR
        if cue:
            yield from zip(range(at + 1, len(cues)), _AFTER[cue], strict=False)
            yield from zip(reversed(range(at)), _BEFORE[cue], strict=False)


def _conversations(messages: Sequence[Message]) -> Iterator[list[int]]:
    """Each way in which some of the messages follow one another, by their places."""
    places = {message.key: at for at, message in enumerate(messages)}
    threads: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for at, message in enumerate(messages):
        thread = threads[message.channel, thread_of(message)]
        if (parent := places.get((message.channel, message.reply_to or ""), at)) != at:
            yield [parent, at]
        addressed = (each for each in reversed(thread[-FAR:]) if messages[each].author in message.to)
        if message.to and (latest := next(addressed, None)) is not None:
            yield [latest, at]
        thread.append(at)
    for (channel, root), thread in threads.items():
        yield [places[channel, root], *thread] if root and (channel, root) in places else thread


def _masked_text(text: str, suspicion: Suspicion) -> str:
    said = [word for word in words(text) if word[0].isalnum()]
    if _HARMLESS.issuperset(said):
        return text
    if len(text) > SHORT:
        return _without_uncommon(_INTRODUCED.sub(SECRET, text)) if suspicion == Suspicion.STRONG else text
    if suspicion == Suspicion.STRONG or (len(said) <= _BARE_WORDS and not all(map(is_everyday, said))):
        return SECRET
    return _without_uncommon(text) if suspicion == Suspicion.FAIR else text


def _without_uncommon(text: str) -> str:
    def mask(chunk: regex.Match[str]) -> str:
        word = chunk[0].strip(_PUNCTUATION).lower().replace("’", "'")
        return chunk[0] if word.startswith("@") or is_common(word) or word in ORDINARY else SECRET

    return _CHUNK.sub(mask, text)
