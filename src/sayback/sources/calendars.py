"""The words and calendars that dates are written in around the world."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Literal

from babel import Locale

# Where two languages use one word differently, the earlier stands.
_LOCALES = (
    "en en_GB es pt fr de it nl ru tr id ar hi zh zh_Hant ja ko pl uk sv da nb fi cs sk hu ro el bg he fa ur "
    "th vi ms fil sw bn mr gu pa ta te kn ml ne si my km lo am af ca gl eu ga sq sr sr_Latn hr sl mk lt lv "
    "et az kk uz ka hy ha zu is pt_PT es_419 fr_CA de_AT bs be cy lb mn ky tk ps as or so yo ig om ti yue"
)
# Each part of the day lies within the twelve hours that start here.
_HALVES = {"am": 0, "pm": 12}
_FIRST_HOURS = {
    "morning": 0,
    # The later part of the morning, which in Bulgarian lasts until two.
    "morning2": 2,
    "noon": 10,
    "afternoon": 10,
    "evening": 12,
    "night": 18,
    "midnight": 18,
}
_PUNCTUATION = re.compile(r"[\s.,\u200b-]")

Kind = Literal["month", "weekday", "half of the day", "day period"]


@lru_cache(maxsize=1_024)
def meaning_of(word: str, kind: Kind) -> int | None:
    """A month's or weekday's number, or the earliest hour of a part of the day such as "p. m."."""
    key = _key(word)
    return next(
        (words[key] for words in (_words(name, kind) for name in _LOCALES.split()) if key in words), None
    )


def gregorian(year: int, month: int, day: int) -> date:
    """Raises `ValueError` if there is no such day. No message is old enough for the eras to be confused."""
    if year < 100:
        # Thai phones count from 543 BC, so their "67" is 2024.
        year += 2000 if year < 52 else 2500 if year < 80 else 1900
    if 1350 <= year < 1420:
        return _from_persian(year, month, day)
    if 1420 <= year < 1500:
        return _from_islamic(year, month, day)
    if not 1900 <= year < 2700:
        raise ValueError("the year is out of range")
    return date(year - 543 if year > 2500 else year, month, day)


def _from_persian(year: int, month: int, day: int) -> date:
    if not (1 <= month <= 12 and 1 <= day <= (31 if month <= 6 else 30)):
        raise ValueError("there is no such day")
    new_year = 226_895 + 365 * (year - 1) + (8 * year + 21) // 33
    return date.fromordinal(new_year) + timedelta(30 * (month - 1) + min(month - 1, 6) + day - 1)


def _from_islamic(year: int, month: int, day: int) -> date:
    """By the arithmetic calendar, which may differ from the observed one by a day or two."""
    if not (1 <= month <= 12 and 1 <= day <= 30):
        raise ValueError("there is no such day")
    new_year = 227_015 + 354 * (year - 1) + (11 * year + 3) // 30
    return date.fromordinal(new_year) + timedelta(29 * (month - 1) + month // 2 + day - 1)


def _key(word: str) -> str:
    return _PUNCTUATION.sub("", word).casefold()


@cache
def _words(locale: str, kind: Kind) -> dict[str, int]:
    return {_key(word): number for word, number in reversed(list(_names(Locale.parse(locale), kind)))}


def _names(locale: Locale, kind: Kind) -> Iterator[tuple[str, int]]:
    table = {
        "month": locale.months,
        "weekday": locale.days,
    }.get(kind, locale.day_periods)
    hours = {"half of the day": _HALVES, "day period": _FIRST_HOURS}.get(kind)
    widths = ("abbreviated", "wide", "narrow") if hours else ("abbreviated", "wide")
    forms = [table[use].get(width, {}) for use in ("format", "stand-alone") for width in widths]
    if not hours:
        yield from ((word, number) for form in forms for number, word in form.items())
        return
    for period, hour in hours.items():
        yield from ((form[name], hour) for form in forms for name in form if _period(name) == period)


def _period(name: str) -> str:
    return name if name in _FIRST_HOURS else name.rstrip("12")
