"""Lines up two exports of a chat that were made in different time zones.

WhatsApp writes every time on the phone's present clock. The difference between two exports can also change
within the chat, since zones differ in their summer time.
"""

from collections import Counter
from datetime import datetime, timedelta

from sayback.sources.overlap import Prints, is_zone_shift

_MINUTE = "%Y%m%d%H%M"
_ONE_MINUTE = timedelta(minutes=1)


class Clocks:
    def __init__(self) -> None:
        # Each chat is compared with every other, so it is indexed once. Holding it keeps its `id` its own.
        self._indexed: dict[int, tuple[Prints, dict[str, str]]] = {}

    def align(self, ours: Prints, theirs: Prints) -> dict[str, str]:
        """What `theirs` calls each of our messages that it knows by another minute."""
        shifts = _shifts(self._index(ours), self._index(theirs))
        # A shift that only one text shows may be chance.
        if not any(shifts.values()) or max(Counter(shifts.values()).values()) < 2:
            return {}
        aligned: dict[str, str] = {}
        unclaimed = set(theirs)
        # A message has the shift of the sure one before it, or else of the one after it.
        for order in (list(ours), list(reversed(ours))):
            shift = None
            for said in order:
                shift = shifts.get(said, shift)
                if shift is not None and said not in aligned and (moved := _moved(said, shift)) in unclaimed:
                    aligned[said] = moved
                    unclaimed.remove(moved)
        # A new message may by chance bear the old minute and text of another.
        taken = set(aligned.values())
        return {said: f"{said}+" for said in ours if said in taken} | aligned

    def _index(self, prints: Prints) -> dict[str, str]:
        if id(prints) not in self._indexed:
            self._indexed[id(prints)] = prints, _said_once(prints)
        return self._indexed[id(prints)][1]


def _shifts(ours: dict[str, str], theirs: dict[str, str]) -> dict[str, timedelta]:
    shifts = (
        (ours[text], _minute(theirs[text]) - _minute(ours[text])) for text in ours.keys() & theirs.keys()
    )
    return {said: shift for said, shift in shifts if is_zone_shift(shift / _ONE_MINUTE)}


def _said_once(prints: Prints) -> dict[str, str]:
    """By their text, the messages whose text occurs just once."""
    texts = [said.partition("-")[2] for said in prints]
    counts = Counter(texts)
    return {text: said for text, said in zip(texts, prints, strict=True) if counts[text] == 1}


def _minute(said: str) -> datetime:
    return datetime.fromisoformat(f"{said[:8]}T{said[8:12]}")


def _moved(said: str, shift: timedelta) -> str:
    return f"{_minute(said) + shift:{_MINUTE}}{said[12:]}"
