"""Reads the cells that are not plain text."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sayback.sources.dates import MAX_STAMP, Stamp, read_stamp, stamp_of

# What data tools write for a missing value. In a text or a name, these are words like any other.
_MISSING = frozenset(["", "none", "null", "nan", "nat", "na", "n/a", "#n/a", "\\n", "-"])
_TRUE = frozenset(
    ["true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"]
)
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_COMPACT = re.compile(r"((?:19|20)[0-9]{6})([0-9]{6})?")
_ISO = re.compile(r"(?:19|20)[0-9]{2}-?[0-9]{2}-?[0-9]{2}(?:[T ][0-9]{2}(?::|[0-9]{2})|$)")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def flag(cell: str) -> bool | None:
    return None if is_missing(cell) else cell.casefold() in _TRUE


def identifier(cell: str) -> str | None:
    """A column of numbers with gaps comes back from many tools with 12 as 12.0."""
    if cell.endswith(".0") and cell[:-2].isdigit():
        return cell[:-2]
    return unicodedata.normalize("NFC", cell) or None


def reference(cell: str) -> str | None:
    return None if is_missing(cell) else identifier(cell)


def person(cell: str) -> str | None:
    return cell.lower() if _ADDRESS.fullmatch(cell) else identifier(cell)


def people(cell: str) -> tuple[str, ...]:
    names = (name.strip(" '\"") for name in re.split("[,;]", "" if is_missing(cell) else cell.strip("[]")))
    return tuple(dict.fromkeys(filter(None, map(person, names))))


def stamp(cell: str, clock: str = "") -> Stamp | None:
    """`clock` is the time of day from another column, and is ignored if `cell` has its own."""
    if is_missing(cell) or len(cell) > MAX_STAMP:
        return None
    whole = _stamp(cell)
    if whole and clock and not any((whole.clock.hour, whole.clock.minute, whole.clock.second)):
        timed = read_stamp(f"2000-01-01 {clock}", needs_clock=True) or _stamp(clock)
        return whole._replace(clock=timed.clock) if timed else whole
    return whole


def _stamp(cell: str) -> Stamp | None:
    with suppress(ValueError, OverflowError, OSError):
        if compact := _COMPACT.fullmatch(cell):
            return stamp_of(datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}"))
        if _NUMBER.fullmatch(cell):
            return _counted(float(cell.replace(",", ".")))
        if _ISO.match(cell):
            return stamp_of(datetime.fromisoformat(cell))
    return read_stamp(cell)


def _counted(number: float) -> Stamp | None:
    """A spreadsheet's days since 1900, or seconds (or thousandths, and so on) since 1970."""
    if 25_000 < number < 75_000 or 0 < number < 1:
        return stamp_of(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400)))
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / unit < 5e9:
            return stamp_of(datetime.fromtimestamp(number / unit, UTC))
    return None
