"""Writes a message's rich text as Slack's markup, for the messages that come without it."""

from html import escape
from typing import Any

_MAX_DEPTH = 6
# For each kind of element: the key that holds its value, and how that is written.
_LEAVES = {
    "text": ("text", "{}"),
    "emoji": ("name", ":{}:"),
    "user": ("user_id", "<@{}>"),
    "channel": ("channel_id", "<#{}>"),
    "usergroup": ("usergroup_id", "<!subteam^{}>"),
    "broadcast": ("range", "<!{}>"),
    "link": ("url", "<{}>"),
}


def text_of(blocks: Any) -> str:
    """Only rich text is typed by people. Other blocks are laid out by apps."""
    return "".join(
        _written(block, 0) for block in _objects(blocks) if block.get("type") == "rich_text"
    ).strip()


def _written(element: dict[str, Any], depth: int) -> str:
    kind = str(element.get("type"))
    if kind in _LEAVES:
        key, form = _LEAVES["text" if kind == "link" and element.get("text") else kind]
        return form.format(escape(value, quote=False)) if isinstance(value := element.get(key), str) else ""
    inside = _objects(element.get("elements")) if depth < _MAX_DEPTH else []
    text = "".join(_written(each, depth + 1) for each in inside).removesuffix("\n")
    if kind == "rich_text_quote":
        text = "\n".join(f"&gt; {line}" for line in text.split("\n"))
    return f"```{text}```\n" if kind == "rich_text_preformatted" else f"{text}\n"


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
