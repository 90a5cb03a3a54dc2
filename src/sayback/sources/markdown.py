"""Turns Discord's and Reddit's Markdown into the text that a reader saw."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_FENCED = re.compile(r"(```.*?```)", re.DOTALL)
_ANY_INLINE = re.compile(r"[*_~\[\\<&]")
# What follows "https". It may hold marks of emphasis, but does not end in one.
_REST_OF_ADDRESS = re.compile(r"://[^\s<>\[\]`|]*(?<![*_~])")
_ESCAPED = re.compile(r"\\([_*~()&#])")
# Between digits, it is a sign of multiplication.
_TIMES = re.compile(r"(?<=\d)\*+(?=\d)")
_SHRUG = r"\_(ツ)_/¯"


class Markdown:
    """Emphasis goes, a link leaves its label, and code keeps its backticks. Lines stay as they are."""

    def __init__(self, *, entities: bool) -> None:
        self._entities = entities

    def render(self, line: str) -> str:
        if not _ANY_INLINE.search(line):
            return line
        return "".join(map(_shown, self._parser.parseInline(line)[0].children or ()))

    @cached_property
    def _parser(self) -> "MarkdownIt":
        from markdown_it import MarkdownIt

        rules = ["autolink", "backticks", "emphasis", "escape", "image", "link", "strikethrough"]
        parser = MarkdownIt("zero").enable([*rules, *(["entity"] if self._entities else [])])
        parser.inline.ruler.before("escape", "verbatim", _verbatim)
        return parser


def around_code(text: str) -> list[str]:
    """The text in parts, of which every second one is a block of code."""
    return _FENCED.split(text)


def _verbatim(state: "StateInline", silent: bool) -> bool:
    """Keeps bare addresses, sums and the shrug whole."""
    if address := _REST_OF_ADDRESS.match(state.src, state.pos, state.posMax):
        length, shown = len(address[0]), _ESCAPED.sub(r"\1", address[0])
    elif times := _TIMES.match(state.src, state.pos, state.posMax):
        length, shown = len(times[0]), times[0]
    elif state.src.startswith(_SHRUG, state.pos, state.posMax):
        length, shown = len(_SHRUG), _SHRUG
    else:
        return False
    if not silent:
        state.pending += shown
    state.pos += length
    return True


def _shown(token: "Token") -> str:
    if token.type == "code_inline":
        return f"{token.markup}{token.content}{token.markup}"
    return token.content if token.type == "text" else ""
