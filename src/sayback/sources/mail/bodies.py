"""Finds the text among a mail's MIME parts. Attachments are stepped over, never decoded."""

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from sayback.sources.mail.charsets import decode, is_known
from sayback.sources.mail.headers import Headers, from_base64
from sayback.sources.mail.markup import declared_charset, text_of_html

MAX_DEPTH = 20
MAX_PARTS = 1_000
# Of one part's text, before decoding. What lies beyond it is quoted history or an embedded picture.
MAX_BODY = 2 * 2**20

_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_TIGHT_QUOTE = re.compile(rb">(?!>*From )[^\s>]")
_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
_BASE64_END = re.compile(rb"=[ \t]*\r?\n(?![=\r\n])|\n(?:--|__)")
_SEE_THE_HTML = re.compile(
    r"(?=.{0,300}\Z)(?=.*\bHTML\b)(?=.*\b(?:e-?mail|mail|message)\b)"
    r".*\b(?:view|display|support|client|reader|format)[^?]*",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Part:
    content: bytes
    headers: Headers
    stop: int
    depth: int = 0

    @property
    def type(self) -> str:
        declared = self.headers.word("content-type")
        return declared if "/" in declared else "text/plain"

    @property
    def is_attachment(self) -> bool:
        headers = self.headers
        is_named = headers.parameter("content-disposition", "filename") or headers.parameter(
            "content-type", "name"
        )
        return headers.word("content-disposition") == "attachment" or bool(is_named and self.depth)

    def children(self) -> Iterator["Part"]:
        boundary = self.headers.parameter("content-type", "boundary")
        if not self.type.startswith("multipart/") or not boundary or self.depth >= MAX_DEPTH:
            return
        line = re.compile(rb"\n--%s(--)?[ \t\r]*(?=\n|\Z)" % re.escape(boundary.encode()))
        marks = islice(line.finditer(self.content, self.headers.end - 1, self.stop), MAX_PARTS)
        mark = next(marks, None)
        while mark and not mark[1]:
            following = next(marks, None)
            stop = following.start() if following else self.stop
            yield Part(self.content, Headers(self.content, mark.end() + 1, stop), stop, self.depth + 1)
            mark = following

    def decoded(self) -> str:
        start = self.headers.end
        content = _unescaped(self.content[start : min(self.stop, start + MAX_BODY)])
        match self.headers.word("content-transfer-encoding"):
            case "base64":  # A list may have put its footer after the encoded text.
                content = from_base64(_BASE64_END.split(content, maxsplit=1)[0])
            case "quoted-printable":
                content = binascii.a2b_qp(_SOFT_BREAK.sub(b"=", content).lstrip(b"\r\n"))
            case _:
                content = content.lstrip(b"\r\n")
        label = self.headers.parameter("content-type", "charset")
        is_own_label = self.type == "text/html" and not is_known(label)
        return decode(content, declared_charset(content) if is_own_label else label)


@dataclass(frozen=True, slots=True)
class Body:
    text: str
    # The parts that stand for the mail itself and are no text, such as an invitation, by their type.
    others: dict[str, Part]


def body_of(content: bytes, headers: Headers) -> Body:
    others: dict[str, Part] = {}
    return Body(_text(Part(content, headers, len(content)), others), others)


def _text(part: Part, others: dict[str, Part]) -> str:
    kind = part.type
    if part.is_attachment and kind != "application/pkcs7-mime":
        return ""
    if kind == "text/plain":
        return _plain(part)
    if kind == "text/html":
        return text_of_html(part.decoded())
    if not kind.startswith("multipart/") or kind == "multipart/encrypted":
        others[kind] = part
        return ""
    children = list(part.children())
    if not children:  # The boundary that it declares is nowhere to be found.
        return (
            "" if part.depth or b"\nContent-" in part.content[part.headers.end : part.stop] else _plain(part)
        )
    if kind == "multipart/alternative":
        return _best_alternative(children, others)
    texts = (_text(child, others) for child in children[: 1 if kind == "multipart/signed" else None])
    return "\n\n".join(filter(None, texts))


def _best_alternative(parts: list[Part], others: dict[str, Part]) -> str:
    """The plain text, unless it is empty or only points to the HTML."""
    best = ""
    for part in sorted(parts, key=lambda part: part.type != "text/plain"):
        is_wanted = not best.strip() or _SEE_THE_HTML.fullmatch(best.strip())
        if is_wanted or not part.type.startswith(("text/html", "multipart/")):
            text = _text(part, others)
            best = text if is_wanted and text.strip() else best
    return best


def _plain(part: Part) -> str:
    text = part.decoded()
    if part.headers.parameter("content-type", "format").lower() != "flowed":
        return text
    return _unflowed(text, drop_space=part.headers.parameter("content-type", "delsp").lower() == "yes")


def _unflowed(text: str, *, drop_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next, if that is quoted as deeply."""
    pieces = []
    for depth, lines in groupby(text.splitlines(), lambda line: len(line) - len(line.lstrip(">"))):
        is_open = False
        for line in (each[depth:].removeprefix(" ") for each in lines):
            if not is_open or line in ("-- ", ""):
                pieces.append("\n> " if depth else "\n")
            is_open = line.endswith(" ") and line != "-- " and not line.isspace()
            pieces.append(line[:-1] if is_open and drop_space else line)
    return "".join(pieces)


def _unescaped(content: bytes) -> bytes:
    """An mbox puts ">" before a line that starts with "From ". Among lines quoted in that way, it is one."""

    def mark(found: re.Match[bytes]) -> bytes:
        above = content.rfind(b"\n", 0, max(found.start() - 1, 0)) + 1
        below = content.find(b"\n", found.end()) + 1
        is_quote = content.startswith(b">From ", found.start()) and any(
            _TIGHT_QUOTE.match(content, at) for at in (above, below or found.start())
        )
        return b">" if is_quote else b""

    return _ESCAPED_FROM.sub(mark, content) if b">From " in content else content
