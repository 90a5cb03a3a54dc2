"""Block Kit pieces. Slack obeys `<!channel>` and the like anywhere in markup, so people's text is escaped."""

import html

from sayback.apps.slack.api import Json

_MOST_LABEL = 75
_MOST_SECTION = 3_000


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def quote(text: str) -> str:
    return "\n".join(f"> {escape(line)}" for line in text.splitlines())


def plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}


def _markup(markup: str) -> Json:
    # Without `verbatim`, Slack turns a bare @here into a mention.
    return {"type": "mrkdwn", "text": clip(markup, _MOST_SECTION), "verbatim": True}


def section(markup: str, **more: object) -> Json:
    return {"type": "section", "text": _markup(markup), **more}


def aside(markup: str) -> Json:
    return {"type": "context", "elements": [_markup(markup)]}


def button(label: str, action: str, value: str = "-", **more: object) -> Json:
    return {
        "type": "button",
        "text": plain(clip(label, _MOST_LABEL)),
        "action_id": action,
        "value": value,
        **more,
    }


def actions(*buttons: Json) -> Json:
    return {"type": "actions", "elements": list(buttons)}


def message(markup: str, *buttons: Json) -> Json:
    return {"text": markup, "blocks": [section(markup), actions(*buttons)]} if buttons else {"text": markup}


def modal(title: str, blocks: list[Json], **more: object) -> Json:
    return {"type": "modal", "title": plain(title), "close": plain("Close"), "blocks": blocks, **more}
