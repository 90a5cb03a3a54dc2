"""What routing answers."""

from dataclasses import dataclass, field
from typing import Literal

Method = Literal["blend", "wmd"]


@dataclass(frozen=True, slots=True)
class Destination:
    """`score` is the chance that the text belongs here. `words` are its words that point here."""

    channel: str
    name: str
    score: float
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Routes:
    """Channels, best first. `move_to` is set only if the text clearly belongs there and not where it is."""

    channels: list[Destination] = field(default_factory=list)
    move_to: str | None = None
    # Why the first channel fits.
    reason: str | None = None
    # Anything unusual about which channels could be proposed.
    notice: str | None = None


@dataclass(frozen=True, slots=True)
class ChannelSummary:
    """A channel's fingerprint, heaviest word first, and the number of messages that it was taken from."""

    channel: str
    name: str
    messages: int
    words: list[tuple[str, float]]
    is_catch_all: bool


@dataclass(frozen=True, slots=True)
class Overlap:
    """Two channels, the Word Mover's Distance between their fingerprints, and the main words in both."""

    channels: tuple[str, str]
    names: tuple[str, str]
    distance: float
    words: tuple[str, ...]
