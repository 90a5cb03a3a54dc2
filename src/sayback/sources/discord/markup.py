"""Turns Discord's markup into the text that a reader saw."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from sayback.sources.markdown import Markdown, around_code

_LINE_START = re.compile(r"(?:(?P<rest>>>> )|(?P<quote>> ))?(?:#{1,3} +|-# +)?")
_SPOILER = re.compile(r"`[^`]+`|\|\|(?P<hidden>.{1,4000}?)\|\|")
# The exporter resolves these itself, unless it was told to leave Markdown alone.
_REFERENCE = re.compile(
    r"`[^`]+`|<(?:@!?(?P<user>\d+)|@&(?P<role>\d+)|#(?P<channel>\d+)|a?(?P<emoji>:\w+:)\d+"
    r"|t:(?P<time>\d{1,10})(?::\w)?|(?P<command>/[\w -]{1,100}):\d+)>"
)
_MARKDOWN = Markdown(entities=False)


def render(source: str, names: Mapping[str, str]) -> str:
    """`names` are those of the people mentioned, by id. Each quoted line starts with "> "."""
    shown: list[str] = []
    rest_is_quoted = False
    for number, part in enumerate(around_code(source.replace("\r\n", "\n"))):
        if number % 2:
            shown.append(part)
            continue
        lines = []
        for line in part.split("\n"):
            start = _LINE_START.match(line)
            assert start
            rest_is_quoted = rest_is_quoted or bool(start["rest"])
            words = _SPOILER.sub(lambda match: match["hidden"] or match[0], line[start.end() :])
            words = _REFERENCE.sub(lambda match: _resolved(match, names), _MARKDOWN.render(words))
            lines.append(f"> {words}" if words and (rest_is_quoted or start["quote"]) else words)
        shown.append("\n".join(lines))
    return "".join(shown).strip()


def _resolved(reference: re.Match[str], names: Mapping[str, str]) -> str:
    match reference.lastgroup:
        case "user":
            return "@" + names.get(reference["user"], "unknown")
        case "role":
            return "@role"
        case "channel":
            return "#channel"
        case "time":
            return f"{datetime.fromtimestamp(int(reference['time']), UTC):%Y-%m-%d %H:%M} UTC"
    return reference["emoji"] or reference["command"] or reference[0]
