"""Finds an erased message's words where someone else has since repeated them, and cuts them out.

Others' words must survive, so a likeness counts only where it is marked as a quotation or is too long
to be chance, only if its author can have taken it from the original, and only if the words are not also
somebody else's. Nothing of the erased text is kept to look for later: even hashes of it could be undone.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import regex

from sayback.message import MAX_TEXT, Message
from sayback.store.witnesses import Tie, Witnesses
from sayback.text.mail.subjects import bare_subject, is_reply_subject
from sayback.text.tokens import UNSPACED

CUT = "[…]"

# Part of a message is known by runs of this many words, within its own channel.
_RUN = 4
_COVERED = 0.8
# A whole line is known in any channel from this many words, and an unmarked whole message from this size.
_LINE_WORDS = 3
_WHOLE_WORDS = 10
_WHOLE_LETTERS = 40
# What others write out in this many conversations is a template, or a message that a program prints.
_STOCK = 3
# Anybody might put fewer words than this between quotation marks, as in "I love you".
_TELLING_WORDS = 6
_FENCE = "```"

_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)  # The same, several times as fast.
# A link or a path has many words, but others may well paste the same one.
_SPACED = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# Code is passed over, as its marks quote nobody. Both marks are taken, so that a closing one opens nothing.
_IN_MARKS = regex.compile(
    r'(?s:```.*?```)|`[^`\n]++`|(?<![A-Za-z0-9])(["“„«「])([^"“”„«»「」\n]{1,2000}+)(["”“»」])'
)
_UNKNOWN_PREFIX = regex.compile(r"\A\s*+\p{L}{2,4}\s?:")

Words = tuple[str, ...]
# A message, after the number of its row and its `place`.
Placed = tuple[int, int, Message]


def place(message: Message, at: int, row: int) -> int:
    """Messages with no time of their own share one, and stand in the order of their rows."""
    return (at << 64) + (0 if message.time else row)


@dataclass(slots=True)
class Shared:
    """Those of the erased words that are somebody else's too, and so stay."""

    witnesses: Witnesses = field(default_factory=Witnesses)
    wholes: set[Words] = field(default_factory=set)
    subjects: set[tuple[str, Words]] = field(default_factory=set)
    # Where a quoted line was first written by someone who stays. With no channel, that holds in any.
    lines: dict[tuple[str | None, Words], int] = field(default_factory=dict)


class Originals:
    """The erased messages. `at` is a message's `place`, as only later ones can quote it."""

    def __init__(self, shared: Shared | None = None) -> None:
        self.shared = shared or Shared()
        self._authors: set[tuple[str, Words]] = set()
        # The lines that have been cut, by their first words, and the channels that they were cut in.
        self._cut_lines: dict[Words, set[Words]] = defaultdict(set)
        self._cut_in: set[str] = set()
        # The originals that hold each line, run or whole, by its hash.
        self._holders: dict[int, list[tuple[int, Message]]] = defaultdict(list)
        self._channels: set[str] = set()
        # Until every message has been seen, it is not known who took part where, so anybody may have.
        self._is_sifting = False
        self._wholes: dict[Words, dict[Words, int]] = {}
        self._subjects: dict[tuple[str, Words], int] = {}

    def __bool__(self) -> bool:
        return bool(self._holders or self._subjects)

    def add(self, message: Message, at: int) -> None:
        written = _unquoted(message.text)
        own = list(map(_words, written))
        whole = tuple(word for line in own for word in line)
        keys = [_line_key(message.channel, words) for words in (*own, whole) if words]
        holder = at, replace(message, text="", subject=None)
        for key in set(map(hash, (*keys, *_run_keys(message.channel, whole)))):
            self._holders[key].append(holder)
        self._channels.add(message.channel)
        self.shared.witnesses.see(message)
        length = min(len(whole), len(_SPACED.findall(" ".join(written))))
        if length >= _WHOLE_WORDS and sum(map(len, whole)) >= _WHOLE_LETTERS:
            alike = self._wholes.setdefault(whole[:_WHOLE_WORDS], {})
            alike[whole] = min(at, alike.get(whole, at))
            self._authors.update([(message.author, whole)] if message.author else [])
        # Only a thread's first mail is the source of its subject.
        is_first = message.subject and not (message.reply_to or is_reply_subject(message.subject))
        if is_first and (subject := _subject(message.subject or "")):
            begun = message.channel, subject
            self._subjects[begun] = min(at, self._subjects.get(begun, at))

    def weigh(self, staying: Callable[[], Iterable[Placed]]) -> list[int]:
        """Work out what is `shared` with the messages that stay. Returns the rows that may need cutting."""
        suspects = []
        repeated_in: dict[Words, set[str]] = defaultdict(set)
        self._is_sifting = True
        for row, at, message in staying():
            if message.channel in self._channels:
                self.shared.witnesses.see(message)
            for _, whole in self._wholes_in("\n".join(_unquoted(message.text)) if self._wholes else ""):
                repeated_in[whole].add(message.channel)
                is_theirs = at < self._first_of(whole) or (message.author, whole) in self._authors
                if is_theirs or len(repeated_in[whole]) >= _STOCK:
                    self.shared.wholes.add(whole)
            keys = self._subject_keys(message.channel, message.subject)
            self.shared.subjects.update(key for key in keys if at < self._subjects[key])
            if self.cut_from(message, at) is not message:
                suspects.append(row)
        self._is_sifting = False
        for whole in self.shared.wholes:
            self._share_lines(None, [whole], self._first_of(whole))
        for _, at, message in staying() if self._cut_in else ():
            if message.channel in self._cut_in:
                own = _unquoted(self.cut_from(message, at).text)
                self._share_lines(message.channel, list(map(_words, own)), at)
        return suspects

    def is_subject(self, channel: str, text: str | None, at: int | None = None) -> bool:
        return any(at is None or self._subjects[key] <= at for key in self._subject_keys(channel, text))

    def cut_from(self, message: Message, at: int) -> Message:
        """The message itself, if it quotes nothing."""
        channel, text = message.channel, message.text
        if ">" in text:
            text = "\n".join(
                line
                for is_quoted, lines in _blocks(text)
                for line in (self._without_quoted_lines(message, lines, at) if is_quoted else lines)
            )

        def in_marks(found: regex.Match[str]) -> str:
            words = _words(found[2] or "")
            is_cut = len(words) > 1 and self._quoted(message, [words], at, is_block=False)[0]
            return f"{found[1]}{CUT}{found[3]}" if is_cut else found[0]

        text = self._without_wholes(message, _IN_MARKS.sub(in_marks, text), at)
        subject, name = (
            CUT if self.is_subject(channel, each, at) else each
            for each in (message.subject, message.channel_name)
        )
        if (text, subject, name) == (message.text, message.subject, message.channel_name):
            return message
        return replace(message, text=text[:MAX_TEXT], subject=subject, channel_name=name)

    def _without_quoted_lines(self, message: Message, lines: list[str], at: int) -> Iterator[str]:
        found = self._quoted(message, list(map(_words, lines)), at, is_block=True)
        for line, is_erased in zip(lines, found, strict=True):
            yield f"{line[: len(line) - len(line.lstrip('> '))]}{CUT}" if is_erased else line

    def _quoted(self, message: Message, lines: list[Words], at: int, *, is_block: bool) -> list[bool]:
        """For each line of a quotation, whether it is erased text that it can have taken from nobody else."""
        channel, is_telling = message.channel, sum(map(len, lines)) >= _TELLING_WORDS
        # Quotation marks also go round titles, sayings and what programs print, so they need a closer tie.
        elsewhere = (Tie.COULD_READ if is_block else Tie.TOOK_PART) if is_telling else Tie.ANSWERS
        here = Tie.COULD_READ if is_block else elsewhere
        found = _matching(channel, lines, lambda key: self._was_taken(key, message, at, here, elsewhere))
        for n, line in enumerate(lines):
            if any(self.shared.lines.get((where, line), at + 1) <= at for where in (channel, None)):
                found[n] = False
            elif found[n]:
                self._cut_lines[line[:_LINE_WORDS]].add(line)
                self._cut_in.add(channel)
        return found

    def _without_wholes(self, message: Message, text: str, at: int) -> str:
        spans: list[tuple[int, int]] = []
        for start, whole in self._wholes_in(text):
            key = _line_key(message.channel, whole)
            is_erased = whole not in self.shared.wholes and self._was_taken(
                key, message, at, Tie.TOOK_PART, Tie.TOOK_PART
            )
            if is_erased and (not spans or start > spans[-1][1]):
                spans.append((start, start + len(whole) - 1))
        places = list(_WORD.finditer(text)) if spans else []
        for first, last in reversed(spans):
            text = f"{text[: places[first].start()]}{CUT}{text[places[last].end() :]}"
        return text

    def _wholes_in(self, text: str) -> Iterator[tuple[int, Words]]:
        """Each erased message that it holds, the longest first, with the number of its first word."""
        words = _words(text) if self._wholes and len(text) >= _WHOLE_LETTERS else ()
        if self._wholes.keys().isdisjoint(zip(*(words[n:] for n in range(_WHOLE_WORDS)), strict=False)):
            return
        for start in range(len(words) - _WHOLE_WORDS + 1):
            alike = sorted(self._wholes.get(words[start : start + _WHOLE_WORDS], ()), key=len, reverse=True)
            yield from ((start, whole) for whole in alike if words[start : start + len(whole)] == whole)

    def _first_of(self, whole: Words) -> int:
        return self._wholes[whole[:_WHOLE_WORDS]][whole]

    def _share_lines(self, channel: str | None, own: list[Words], at: int) -> None:
        """Note the cut lines that stand in somebody's own words. A very short one must be a line there."""
        words = tuple(word for line in own for word in line)
        found = [line for line in own if line in self._cut_lines.get(line, ())]
        for start in range(len(words) - _LINE_WORDS + 1):
            alike = self._cut_lines.get(words[start : start + _LINE_WORDS], ())
            found += [line for line in alike if words[start : start + len(line)] == line]
        for line in found:
            self.shared.lines[channel, line] = min(at, self.shared.lines.get((channel, line), at))

    def _subject_keys(self, channel: str, text: str | None) -> set[tuple[str, Words]]:
        if not (text and self._subjects):
            return set()
        keys = {(channel, _subject(each)) for each in (text, _UNKNOWN_PREFIX.sub("", text))}
        return {key for key in keys if key in self._subjects and key not in self.shared.subjects}

    def _was_taken(self, key: Hashable, message: Message, at: int, here: Tie, elsewhere: Tie) -> bool:
        """Whether an earlier original holds it, with the tie needed in the same channel or in another."""
        return any(
            self._is_sifting
            or self.shared.witnesses.tie(message, original)
            >= (here if original.channel == message.channel else elsewhere)
            for first, original in self._holders.get(hash(key), ())
            if first <= at
        )


def _matching(channel: str, lines: list[Words], is_erased: Callable[[Hashable], bool]) -> list[bool]:
    """The quotation may have been wrapped anew."""
    whole = tuple(word for line in lines for word in line)
    if is_erased(_line_key(channel, whole)):
        return list(map(bool, lines))
    covered = [False] * len(whole)
    for start, key in enumerate(_run_keys(channel, whole)):
        if is_erased(key):
            covered[start : start + _RUN] = [True] * _RUN
    found, start = [], 0
    for line in lines:
        is_covered = sum(covered[start : start + len(line)]) >= _COVERED * len(line) > 0
        found.append(is_covered or is_erased(_line_key(channel, line)))
        start += len(line)
    return found


def _words(text: str) -> Words:
    return tuple(map(str.casefold, (_ASCII_WORD if text.isascii() else _WORD).findall(text)))


def _blocks(text: str) -> Iterator[tuple[bool, list[str]]]:
    """Runs of lines that are quoted, or are not. In chat, `>>>` quotes all that follows, but not in code."""
    marked, is_rest, is_code, fences_left = [], False, False, text.count(_FENCE)
    for line in text.split("\n"):
        is_rest = is_rest or (not is_code and line.startswith(">>>"))
        is_quoted = is_rest or (not is_code and line.lstrip().startswith(">"))
        marked.append((is_quoted, line))
        fences_left -= (fences := line.count(_FENCE))
        if fences % 2 and not is_quoted:
            is_code = not is_code and fences_left > 0
    for is_quoted, block in groupby(marked, lambda each: each[0]):
        yield is_quoted, [line for _, line in block]


def _unquoted(text: str) -> list[str]:
    if ">" not in text:
        return text.split("\n")
    return [line for is_quoted, lines in _blocks(text) if not is_quoted for line in lines]


def _line_key(channel: str, words: Words) -> Hashable:
    return "line", channel if len(words) < _LINE_WORDS else None, words


def _run_keys(channel: str, words: Words) -> Iterator[Hashable]:
    return ((channel, words[start : start + _RUN]) for start in range(len(words) - _RUN + 1))


def _subject(subject: str) -> Words:
    return _words(bare_subject(subject))
