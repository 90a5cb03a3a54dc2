"""Tells the sentences that Meta writes into a chat from those that people type.

The export gives both the same form, in the account's own language. The shape of a record is used where it
shows the difference, and known wording elsewhere.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import regex

from sayback.sources.meta import wording
from sayback.sources.meta.shapes import Post

_LONGEST = 400
_KEYS = ("call_duration", "missed", "users", "payment_info", "plan")
_TYPES = ("call", "subscribe", "unsubscribe", "payment", "plan", "placeholder", "admin")
_SHARES_FOR_BOILERPLATE = 3
_SECONDS_AFTER_REACTING = 2
_FULL_STOPS = (".", "。", "।")
_PLAIN_WORDS = r"[\p{L}\p{M}() ]{1,40}"
_AROUND_EMOJI = regex.compile(rf"(?!\p{{Ll}}){_PLAIN_WORDS} (?P<emoji>{wording.EMOJI}) {_PLAIN_WORDS}")


class Notices:
    """First shown every message of an export, since some notices are known only by what else is in it."""

    def __init__(self) -> None:
        self._shared_with: dict[str, set[str | None]] = defaultdict(set)
        # By person and emoji, the seconds at which they reacted, where the export gives them.
        self._reactions: dict[tuple[str | None, str], set[int]] = defaultdict(set)

    def see(self, post: Post) -> None:
        if caption := _caption(post):
            links = self._shared_with[caption]
            if post.share and len(links) < _SHARES_FOR_BOILERPLATE:
                links.add(post.share.link)
        for reaction in post.reactions:
            times = self._reactions[reaction.actor, reaction.reaction.rstrip("\ufe0f")]
            times.update([int(reaction.timestamp.timestamp())] if reaction.timestamp else [])

    def is_notice(self, post: Post, record: dict[str, Any], participants: Collection[str]) -> bool:
        if (post.type or "").lower() in _TYPES or any(key in record for key in _KEYS):
            return True
        text = (post.text or "").strip().replace("’", "'")
        if len(text) > _LONGEST or "\n" in text:
            return False
        return (
            self._tells_of_share(post, text)
            or self._tells_of_reaction(post)
            or (len(participants) > 2 and _tells_of_sender(post.sender or "", text))
            or _is_known_wording(post.sender or "", text, participants)
        )

    def _tells_of_share(self, post: Post, text: str) -> bool:
        """In any language: a share's sentence that names its sender, or that comes with many other shares."""
        if not (caption := _caption(post)):
            return False
        is_repeated = len(self._shared_with.get(caption, ())) >= _SHARES_FOR_BOILERPLATE
        return is_repeated or bool(_after_any(text, _forms_of(post.sender or "")))

    def _tells_of_reaction(self, post: Post) -> bool:
        """In any language: plain words around an emoji that the sender has reacted with."""
        text = post.text or ""
        around = None if text.isascii() else _AROUND_EMOJI.fullmatch(text)
        times = self._reactions.get((post.sender, around["emoji"].rstrip("\ufe0f"))) if around else None
        if times is None:
            return False
        sent = int(post.time.timestamp())
        nearby = range(sent - _SECONDS_AFTER_REACTING, sent + _SECONDS_AFTER_REACTING + 1)
        # Meta leaves a space at the end of this one sentence.
        return text.endswith(" ") or not times.isdisjoint(nearby)


def without_notices(text: str) -> str:
    return wording.QUIET_MODE.sub("", text) if text.endswith(" mode.") else text


def _caption(post: Post) -> str | None:
    """The sentence that comes with a share, if it could be Meta's. A typed link is in its own message."""
    text = (post.text or "").strip()
    is_sentence = text.endswith(_FULL_STOPS) and " " in text and len(text) < _LONGEST
    return text if post.share and is_sentence and "://" not in text and "www." not in text else None


def _tells_of_sender(sender: str, text: str) -> bool:
    """In any language: nobody in a group speaks of themselves by their full name, except to say who it is."""
    rest = _after_any(text, [sender]) if " " in sender else ""
    is_sentence = rest[:1].islower() and " " in rest and rest.endswith(_FULL_STOPS)
    return is_sentence and not rest.startswith(("here", "is "))


def _forms_of(name: str) -> tuple[str, str]:
    return name, name.partition(" ")[0]


def _after_any(text: str, subjects: Collection[str]) -> str:
    return next((text[len(each) + 1 :] for each in subjects if each and text.startswith(f"{each} ")), "")


def _is_known_wording(sender: str, text: str, participants: Collection[str]) -> bool:
    first, _, rest = text.partition(" ")
    of_sender = [_after_any(text, _forms_of(sender)), _after_any(text, wording.YOU)]
    of_anyone = [
        *of_sender,
        _after_any(text, participants),
        "" if text[:1].islower() else text,
        "" if wording.TYPED_OPENING.fullmatch(first) else rest,
    ]
    return bool(
        wording.OF_NOBODY.fullmatch(text)
        or any(map(wording.OF_SENDER.fullmatch, filter(None, of_sender)))
        or any(map(wording.OF_ANYONE.fullmatch, filter(None, of_anyone)))
    )
