"""Turns Slack's markup into the text that a reader saw."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_ANY_MARKUP = re.compile(r"[<>&*_~\0]")
_REFERENCE = r"<(?P<target>(?:[@#!]|[A-Za-z][\w+.-]*:)[^<>|]*)(?:\|(?P<label>[^<>]*))?>"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ENTITY = re.compile("|".join(_ENTITIES))
_INLINE = re.compile(rf"{_REFERENCE}|{_ENTITY.pattern}")
# What emphasis and quoting must not reach into. Each stands aside as one _HELD while they are read.
_VERBATIM = re.compile(rf"```.*?```|`[^`\n]+`|{_REFERENCE}", re.DOTALL)
_HELD = "\0"
# Each starts with its mark and then looks back over it, which searches far faster than the reverse.
_EMPHASES = {
    "*": re.compile(r"\*(?<![\w*/\\].)(?!\s)([^*\n]+)(?<![\s/])\*(?![\w*])"),
    "~": re.compile(r"~(?<![\w~/\\].)(?![\s/])([^~\n]+)(?<!\s)~(?![\w~])"),
    "_": re.compile(r"_(?<![\w/\\^-].)(?!\s)([^_\n]+(?:(?<=[^\W_])_(?=[^\W_])[^_\n]+)*)(?<!\s)_(?![\w^])"),
}
# >_< and >:( are faces.
_QUOTE = re.compile(r" *(?:(?P<rest>>>>)|>(?![_.]+<|:[()])) ?")
_BROADCASTS = {"!here", "!channel", "!everyone", "!group"}

NameOf = Callable[[str], str | None]


@dataclass(frozen=True, slots=True)
class Rendered:
    text: str
    # The ids of those mentioned, in order, outside quotes.
    mentions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Markup:
    user_name: NameOf
    channel_name: NameOf

    def render(self, source: str) -> Rendered:
        """Emphasis goes, code keeps its backticks, and each quoted line starts with "> "."""
        if not _ANY_MARKUP.search(source):
            return Rendered(source.strip(), ())
        source = source.replace(_HELD, "")
        held = (match[0] for match in _VERBATIM.finditer(source))
        outline = _ENTITY.sub(self._show, _without_emphasis(_VERBATIM.sub(_HELD, source)))
        lines: list[str] = []
        mentions: list[str] = []
        rest_is_quoted = False
        for line in outline.split("\n"):
            quote = None if rest_is_quoted else _QUOTE.match(line)
            rest_is_quoted = rest_is_quoted or bool(quote and quote["rest"])
            first, *others = line[quote.end() if quote else 0 :].split(_HELD)
            pieces = [(next(held), after) for after in others]
            shown = first + "".join(_INLINE.sub(self._show, piece) + after for piece, after in pieces)
            if quote or rest_is_quoted:
                lines += [f"> {part}" for part in shown.split("\n") if part.strip()]
            else:
                lines.append(shown)
                mentions += [piece[2:-1].partition("|")[0] for piece, _ in pieces if piece.startswith("<@")]
        return Rendered("\n".join(lines).strip(), tuple(dict.fromkeys(filter(None, mentions))))

    def _show(self, match: re.Match[str]) -> str:
        if match[0] in _ENTITIES:
            return _ENTITIES[match[0]]
        target, label = (_ENTITY.sub(self._show, part or "") for part in match.group("target", "label"))
        if target.startswith("@"):
            return "@" + (self.user_name(target[1:]) or label.removeprefix("@") or target[1:])
        if target.startswith("#"):
            return "#" + (label or self.channel_name(target[1:]) or "private-channel")
        if target in _BROADCASTS:
            return "@" + target[1:]
        if target.startswith("!subteam^"):
            return "@" + (label.removeprefix("@") or "team")
        return label or target.removeprefix("mailto:").removeprefix("tel:").removeprefix("!")


def _without_emphasis(text: str) -> str:
    for mark, emphasis in _EMPHASES.items():
        if mark in text:
            text = emphasis.sub(r"\1", text)
    return text
