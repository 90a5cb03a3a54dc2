"""Which messages and names a report may show, and how its examples are chosen."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sayback.arrays import evenly
from sayback.community.names import Names
from sayback.community.pairs import Exchange
from sayback.message import Message
from sayback.models.sensitive import is_plainly_grave
from sayback.text.prepare import own_words, prepare_turn
from sayback.text.secrets import has_secret
from sayback.text.spellings import REMOVED, split
from sayback.text.tokens import SECRET

T = TypeVar("T")

_EACH = 4


def is_quotable(exchange: Exchange) -> bool:
    """Whether the message, and the one that it answers, are fit to show once their secrets are masked."""
    shown = [exchange.message, *filter(None, [exchange.parent])]
    if any(each.text == SECRET for each in shown):
        return False
    if any(REMOVED in split(own_words(each.text)) for each in shown):
        return False  # Such as a mention by phone number, which masking passes over.
    return all(each.learn and not is_plainly_grave(each.text) for each in shown)


def quotation(message: Message) -> str:
    """As it was written, with its secrets masked. A mail loses its signature too."""
    return own_words(message.text) if message.subject is None else prepare_turn(message)


def hits_and_misses(examples: Sequence[T], is_hit: Callable[[T], bool]) -> list[T]:
    """A few of each, evenly spaced in time, so that neither kind is flattered."""
    hits, misses = [e for e in examples if is_hit(e)], [e for e in examples if not is_hit(e)]
    return evenly(hits, _EACH) + evenly(misses, _EACH)


def safe_name(name: str | None, otherwise: str) -> str:
    """Someone with no name goes by their id, which may be a mail address or a phone number."""
    return name if name and not has_secret(name) else otherwise


def author_name(message: Message, names: Names) -> str:
    return safe_name(message.author and names.in_use(message.author, message.channel), "Someone")
