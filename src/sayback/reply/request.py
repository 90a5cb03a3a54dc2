"""A request for suggestions, read once for every part that needs it."""

from dataclasses import dataclass

from sayback.arrays import Floats
from sayback.community.privacy import Occasion
from sayback.message import Location
from sayback.reply.dialogue import Dialogue
from sayback.reply.starter.situations import BankMatch


@dataclass(frozen=True, slots=True, kw_only=True)
class ReplyRequest:
    dialogue: Dialogue
    bags: list[list[int]]
    vector: Floats
    language: str
    # What the starter bank makes of it.
    reading: BankMatch
    user: str | None
    recipient: str | None
    location: Location
    occasion: Occasion
