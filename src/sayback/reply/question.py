"""A request for suggestions, read once for every part that needs it."""

from dataclasses import dataclass

from sayback.arrays import Floats
from sayback.message import Location
from sayback.privacy import Occasion
from sayback.reply.scene import Scene
from sayback.reply.starter.situations import Reading


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    scene: Scene
    bags: list[list[int]]
    vector: Floats
    language: str
    # What the starter bank makes of it.
    reading: Reading
    user: str | None
    recipient: str | None
    location: Location
    occasion: Occasion
