"""Finds the mails in a file, each as its raw bytes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from sayback.sources.files import File, PastLimit
from sayback.sources.mail.headers import Headers

# Text comes before attachments, so the rest of a larger mail is passed over without being held.
MAX_HELD = 48 * 2**20
MAX_MAIL = 512 * 2**20

_CHUNK = 2**20
_LOOK_AHEAD = 2**12
_PADDING = b"\xef\xbb\xbf \t\r\n"
_FROM_LINE = re.compile(rb"From ([^\r\n]{0,400})\r*\n(?=[!-9;-~]{1,76}:|>From )")
_ARRIVAL = re.compile(rb"\b[A-Z][a-z]{2},? +(?:[A-Z][a-z]{2} +\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) +\d\d?:\d\d.*")
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")
_SIGNS_OF_MAIL = {"received", "return-path", "delivered-to", "message-id", "mime-version", "x-gmail-labels"}


@dataclass(frozen=True, slots=True)
class Raw:
    content: bytes
    where: str
    # When it reached the mailbox, as an mbox states it.
    arrival: str = ""


@dataclass(frozen=True, slots=True)
class Box:
    """A file of one mail or many."""

    file: File
    kind: Literal["mbox", "Maildir", "eml"]
    # Mail programs for the Macintosh long ended their lines with a carriage return alone.
    line_end: bytes = b"\n"

    def mails(self, advance: Callable[[int], None]) -> Iterator[Raw]:
        with self.file.open(advance) as stream:

            def read(size: int) -> bytes:
                return stream.read(size).replace(self.line_end, b"\n")

            if self.kind != "mbox":
                yield Raw(_single(read(MAX_HELD)), str(self.file.path))
                return
            for number, content in enumerate(_split(read, self.file.label), start=1):
                if found := _FROM_LINE.match(content):
                    arrival = _ARRIVAL.search(found[1])
                    where = f"{self.file.path}, mail {number}"
                    yield Raw(content[found.end() :], where, arrival[0].decode("latin-1") if arrival else "")


def box_of(file: File, head: bytes) -> Box | None:
    line_end = b"\n" if b"\n" in head else b"\r"
    head = head.replace(line_end, b"\n")
    if _starts_mail(head.lstrip(_PADDING), 0):
        return Box(file, "mbox", line_end)
    if not _are_mail_headers(_single(head)):
        return None
    if file.path.parent.name == "tmp" and not file.path.suffix.lower().startswith(".eml"):
        return None  # A Maildir's mail that was still being delivered.
    return Box(file, "Maildir" if (file.path.parent.name or file.root) in ("cur", "new") else "eml", line_end)


def _single(content: bytes) -> bytes:
    """Apple Mail's .emlx puts the mail's length before it, and its own notes after."""
    content = content.lstrip(_PADDING)
    length = _APPLE_LENGTH.match(content)
    return content[length.end() : length.end() + int(length[1])] if length else content


def _are_mail_headers(content: bytes) -> bool:
    headers = Headers(content)
    names = headers.names
    return bool(names & _SIGNS_OF_MAIL) or ("from" in names and bool(names & {"date", "subject", "to"}))


def _starts_mail(content: bytes, at: int) -> bool:
    """Many programs leave a sentence that starts with "From " unescaped, so the line is not proof enough."""
    found = _FROM_LINE.match(content, at)
    if not found:
        return False
    if _ARRIVAL.search(found[1]):
        return True
    return len(found[1].split()) <= 1 and _are_mail_headers(content[found.end() : at + _LOOK_AHEAD])


def _split(read: Callable[[int], bytes], label: str) -> Iterator[bytes]:
    """Each mail with its From line, cut at `MAX_HELD`."""
    held: list[bytes] = []
    size = 0
    buffer = read(_CHUNK).lstrip(_PADDING)
    while buffer:
        more = read(_CHUNK)
        buffer += more
        # What is too near the end to be judged waits for the next round.
        limit = max(len(buffer) - _LOOK_AHEAD, 0) if more else len(buffer)
        start, at = 0, buffer.find(b"\nFrom ")
        while 0 <= at < limit:
            if _starts_mail(buffer, at + 1):
                yield b"".join([*held, buffer[start : at + 1]] if size < MAX_HELD else held)
                held, size, start = [], 0, at + 1
            at = buffer.find(b"\nFrom ", at + 1)
        if size < MAX_HELD:
            held.append(buffer[start:limit])
        size += limit - start
        if size > MAX_MAIL:
            raise PastLimit(
                f"{label} holds a mail of more than {MAX_MAIL // 2**20} MB, which no mail server accepts. "
                "The file is probably damaged: export it again."
            )
        buffer = buffer[limit:]
    yield b"".join(held)
