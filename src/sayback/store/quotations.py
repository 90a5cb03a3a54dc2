"""Finds an erased message's words where someone else has since repeated them, and cuts them out.

Others' words must survive, so a likeness counts only where it is marked as a quotation or is too long
to be chance. Nothing of the erased text is kept to look for later: even hashes of it could be undone.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import groupby

import regex

from sayback.message import MAX_TEXT, Message
from sayback.text.tokens import UNSPACED

CUT = "[…]"

# Part of a message is known by runs of this many words, within its own channel.
_RUN = 4
_COVERED = 0.8
# A whole line is known in any channel from this many words, and an unmarked whole message from this size.
_LINE_WORDS = 3
_WHOLE_WORDS = 10
_WHOLE_LETTERS = 40

_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)  # The same, several times as fast.
# A link or a path has many words, but others may well paste the same one.
_SPACED = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_IN_MARKS = regex.compile(r'(?<=["“„«「])[^"“”„«»「」\n]{1,2000}+(?=["”“»」])')
_ANSWERING = regex.compile(r"\A(?:\s*+(?:\[[^\]]{0,60}\]|\p{L}{2,4}\s?:))*+\s*")

Words = tuple[str, ...]


class Originals:
    """The erased messages. `at` is a message's place in time, as only later ones can quote it."""

    def __init__(self) -> None:
        self._first_seen: dict[int, int] = {}
        self._wholes: dict[Words, dict[Words, int]] = {}
        self._subjects: dict[tuple[str, Words], int] = {}

    def __bool__(self) -> bool:
        return bool(self._first_seen or self._subjects)

    def add(self, message: Message, at: int) -> None:
        written = [line for is_quoted, lines in _blocks(message.text) if not is_quoted for line in lines]
        own = list(map(_words, written))
        whole = tuple(word for line in own for word in line)
        keys = [_line_key(message.channel, words) for words in (*own, whole) if words]
        for key in map(hash, (*keys, *_run_keys(message.channel, whole))):
            self._first_seen[key] = min(at, self._first_seen.get(key, at))
        length = min(len(whole), len(_SPACED.findall(" ".join(written))))
        if length >= _WHOLE_WORDS and sum(map(len, whole)) >= _WHOLE_LETTERS:
            alike = self._wholes.setdefault(whole[:_WHOLE_WORDS], {})
            alike[whole] = min(at, alike.get(whole, at))
        # Only a thread's first mail is the source of its subject.
        is_first = not (message.reply_to or ":" in _prefix(message.subject or ""))
        if is_first and (subject := _subject(message.subject)):
            self._subjects.setdefault((message.channel, subject), at)

    def is_subject(self, channel: str, text: str | None, at: int | None = None) -> bool:
        first = self._subjects.get((channel, _subject(text))) if self._subjects and text else None
        return first is not None and (at is None or first <= at)

    def cut_from(self, message: Message, at: int) -> Message:
        """The message itself, if it quotes nothing."""
        channel, text = message.channel, message.text
        if ">" in text:
            text = "\n".join(
                line
                for is_quoted, lines in _blocks(text)
                for line in (self._without_quoted_lines(channel, lines, at) if is_quoted else lines)
            )

        def in_marks(found: regex.Match[str]) -> str:
            words = _words(found[0])
            return CUT if len(words) > 1 and self._quoted(channel, [words], at)[0] else found[0]

        text = self._without_wholes(_IN_MARKS.sub(in_marks, text), at)
        subject, name = (
            CUT if self.is_subject(channel, each, at) else each
            for each in (message.subject, message.channel_name)
        )
        if (text, subject, name) == (message.text, message.subject, message.channel_name):
            return message
        return replace(message, text=text[:MAX_TEXT], subject=subject, channel_name=name)

    def _without_quoted_lines(self, channel: str, lines: list[str], at: int) -> Iterator[str]:
        for line, is_erased in zip(lines, self._quoted(channel, list(map(_words, lines)), at), strict=True):
            yield f"{line[: len(line) - len(line.lstrip('> '))]}{CUT}" if is_erased else line

    def _quoted(self, channel: str, lines: list[Words], at: int) -> list[bool]:
        """For each line of a quotation, which may have been wrapped anew, whether it is erased text."""
        whole = tuple(word for line in lines for word in line)
        if self._was_seen(_line_key(channel, whole), at):
            return list(map(bool, lines))
        covered = [False] * len(whole)
        for start, key in enumerate(_run_keys(channel, whole)):
            if self._was_seen(key, at):
                covered[start : start + _RUN] = [True] * _RUN
        found, start = [], 0
        for line in lines:
            is_covered = sum(covered[start : start + len(line)]) >= _COVERED * len(line) > 0
            found.append(is_covered or self._was_seen(_line_key(channel, line), at))
            start += len(line)
        return found

    def _without_wholes(self, text: str, at: int) -> str:
        words = _words(text) if self._wholes and len(text) >= _WHOLE_LETTERS else ()
        if self._wholes.keys().isdisjoint(zip(*(words[n:] for n in range(_WHOLE_WORDS)), strict=False)):
            return text
        spans, start = [], 0
        while start <= len(words) - _WHOLE_WORDS:
            alike = self._wholes.get(words[start : start + _WHOLE_WORDS], {})
            found = (
                len(w) for w, first in alike.items() if first <= at and words[start : start + len(w)] == w
            )
            if length := max(found, default=0):
                spans.append((start, start + length - 1))
            start += length or 1
        places = list(_WORD.finditer(text)) if spans else []
        for first, last in reversed(spans):
            text = f"{text[: places[first].start()]}{CUT}{text[places[last].end() :]}"
        return text

    def _was_seen(self, key: Hashable, at: int) -> bool:
        return self._first_seen.get(hash(key), at + 1) <= at


def _words(text: str) -> Words:
    return tuple(map(str.casefold, (_ASCII_WORD if text.isascii() else _WORD).findall(text)))


def _blocks(text: str) -> Iterator[tuple[bool, list[str]]]:
    """Runs of lines that are quoted, or are not. In chat, `>>>` quotes all that follows."""
    marked, is_rest = [], False
    for line in text.split("\n"):
        is_rest = is_rest or line.startswith(">>>")
        marked.append((is_rest or line.lstrip().startswith(">"), line))
    for is_quoted, block in groupby(marked, lambda each: each[0]):
        yield is_quoted, [line for _, line in block]


def _line_key(channel: str, words: Words) -> Hashable:
    return "line", channel if len(words) < _LINE_WORDS else None, words


def _run_keys(channel: str, words: Words) -> Iterator[Hashable]:
    return ((channel, words[start : start + _RUN]) for start in range(len(words) - _RUN + 1))


def _prefix(subject: str) -> str:
    found = _ANSWERING.match(subject)
    return found[0] if found else ""


def _subject(subject: str | None) -> Words:
    """Without "Re:", "Fwd:" or a list's tag."""
    return _words(subject[len(_prefix(subject)) :]) if subject else ()
