"""Reads dates as phones and spreadsheets write them, and decides a file's day and month order."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from sayback.sources.calendars import gregorian, meaning_of
from sayback.sources.export import DateOrder, ImportQuestion, Note, ReadOptions

MAX_STAMP = 80
ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MARKS = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_DIGIT = re.compile(r"(?![0-9])\d")
_PUNCTUATION = str.maketrans("،٫∶–−", ",.:--")
_CLOCK = re.compile(r"(?<![0-9])T?([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]{1,9}))?)?(?![0-9])")
# These could be part of a date, so they are sought only once the date is out of the way.
_OTHER_CLOCK = re.compile(
    r"(?<![0-9])([0-9]{1,2}) ?[.h時时시] ?([0-9]{1,2})"
    r"(?:(?:\.| min |[分분] ?)([0-9]{1,2})(?: s\b|[秒초])?|[分분])?"
)
_HOUR_ALONE = re.compile(r"(?<![0-9])([0-9]{1,2})(?= ?[ap]\.?m)", re.IGNORECASE)
_OFFSET = re.compile(r"(?<=[ \0])(?:GMT|UTC)?([+-])([01]?[0-9])(?::?([0-5][0-9]))?(?= |$)(?: \([^()]*\))?")
_NUMERIC_DATE = re.compile(
    r"(?<![0-9])([0-9]{1,4})(?P<mark>[./-]|[年년]) ?([0-9]{1,2})"
    r"(?:(?P=mark)|[月월]) ?([0-9]{1,4})(?![0-9])[日일]?"
)
# Korean and Japanese, and the Chinese for "year".
_YEAR_FIRST = re.compile("[年가-힣]|午[前後]")
_MONTH = r"(?P<month>[^\0 0-9,/-]{2,20})"
_DAY = r"(?<![0-9])(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_NAMED_DATES = [
    re.compile(rf"(?P<year>[0-9]{{4}})[ ./-]{{1,2}}{_MONTH}[ /-]{_DAY}(?![0-9])"),
    re.compile(
        rf"{_DAY}[ ./-]{{0,2}}(?:de |of )?{_MONTH}[ ,/-]{{0,2}}(?:de )?(?P<year>[0-9]{{4}}|[0-9]{{2}})\b"
    ),
    re.compile(rf"{_MONTH}[ /-]{_DAY}[\0 ,/-]{{1,8}}(?P<year>[0-9]{{4}}|[0-9]{{2}})\b"),
]
_WORD = re.compile(r"[^\0 ,|@()-]+")
# "At", "o'clock", "year" and the eras.
_FILLERS = "at um à às kl klo uhr uur hrs h ч г р น พศ คศ هـ هـش ah be ad pukul lúc ώρα"
_NO_MEANING = frozenset(["", *_FILLERS.split()])
# In lower case, this is the Finnish for "a.m.".
_PERSIAN_ERA = "AP"
# CST, IST and BST each name several zones, so they are left out.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_ZONES |= {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "AEST": 10,
    "AEDT": 11,
}


class Stamp(NamedTuple):
    """A date and time as written, with each day that it could mean."""

    days: dict[DateOrder, date]
    clock: time
    # The date itself, to quote in a question.
    written: str

    def moment(self, order: DateOrder) -> datetime | None:
        return datetime.combine(self.days[order], self.clock) if order in self.days else None


def stamp_of(moment: datetime) -> Stamp:
    return Stamp(dict.fromkeys(ORDERS, moment.date()), moment.timetz(), "")


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """A time that names no zone is in `zone`, or else in this computer's."""
    if moment.tzinfo:
        return moment
    with suppress(OSError, OverflowError, ValueError):  # Windows knows no local time before 1970.
        return moment.replace(tzinfo=zone) if zone else moment.astimezone()
    return moment.replace(tzinfo=UTC)


def without_marks(text: str) -> str:
    """Takes out the invisible marks that steer the direction of writing."""
    return _MARKS.sub("", text)


def plain(text: str) -> str:
    """With ASCII digits and punctuation, and ordinary single spaces."""
    if not text.isascii():
        text = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), without_marks(text))
        text = text.translate(_PUNCTUATION).replace("：", ":").replace("／", "/")
    return " ".join(text.split())


@lru_cache(maxsize=4_096)
def read_stamp(text: str, *, needs_clock: bool = False) -> Stamp | None:
    """None unless every part of the text is understood."""
    if len(text) > MAX_STAMP:
        return None
    clock, rest = _take(_CLOCK, plain(text))
    offset, rest = _take(_OFFSET, rest) if clock else (None, rest)
    days, written, rest = _take_date(rest)
    for pattern in (_OTHER_CLOCK, _HOUR_ALONE):
        clock, rest = (clock, rest) if clock else _take(pattern, rest)
    if not days or (needs_clock and not clock) or any(map(str.isdigit, rest)):
        return None
    hour, minute, second, fraction = (*(clock.groups("0") if clock else ()), *"0000")[:4]
    words = [word for word in _WORD.findall(rest) if not _is_filler(word)]
    zones = [timedelta(hours=_ZONES[word]) for word in words if word in _ZONES]
    if offset:
        zones = [int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))]
    with suppress(ValueError):
        hours = _hour_of_day(int(hour), [word for word in words if word not in _ZONES])
        micros = int(fraction[:6].ljust(6, "0"))
        return Stamp(days, time(hours, int(minute), int(second), micros, *map(timezone, zones[:1])), written)
    return None


def _is_filler(word: str) -> bool:
    return word == _PERSIAN_ERA or word.replace(".", "").casefold() in _NO_MEANING


def _take(pattern: re.Pattern[str], text: str) -> tuple[re.Match[str] | None, str]:
    """The first match, and the text with a NUL in its place."""
    found = pattern.search(text)
    return found, f"{text[: found.start()]}\0{text[found.end() :]}" if found else text


def _take_date(text: str) -> tuple[dict[DateOrder, date], str, str]:
    found, rest = _take(_NUMERIC_DATE, text)
    if found:
        return _numeric_days(found[1], found[3], found[4], bool(_YEAR_FIRST.search(text))), found[0], rest
    for pattern in _NAMED_DATES:
        found, rest = _take(pattern, text)
        if found and (month := meaning_of(found["month"], "month")):
            with suppress(ValueError):
                return (
                    dict.fromkeys(ORDERS, gregorian(int(found["year"]), month, int(found["day"]))),
                    "",
                    rest,
                )
    return {}, "", text


@lru_cache(maxsize=4_096)
def _numeric_days(first: str, second: str, third: str, is_year_first: bool) -> dict[DateOrder, date]:
    readings = {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
    days = {}
    for order in ORDERS:
        year, month, day = readings["ymd" if len(first) == 4 or (is_year_first and len(third) < 4) else order]
        with suppress(ValueError):
            if len(year) in (2, 4):
                days[order] = gregorian(int(year), int(month), int(day))
    return days


def _hour_of_day(hour: int, words: list[str]) -> int:
    """The words may be a weekday, a part of the day, or the one and then the other."""
    if not words:
        return hour
    # One language's "p.m." is another's "afternoon", which ends sooner.
    for kind in ("half of the day", "day period"):
        if (first_hour := meaning_of("".join(words), kind)) is not None:
            return hour if hour > 12 else (first_hour + (hour - first_hour) % 12) % 24
    if meaning_of(words[0], "weekday") is None:
        raise ValueError("unknown words")
    return _hour_of_day(hour, words[1:])


class DateSurvey:
    """Sees every date in a file, and then says in which order they are written."""

    def __init__(self, label: str, options: ReadOptions) -> None:
        self._label = label
        self._options = options
        self._valid: Counter[DateOrder] = Counter()
        self._hinted: Counter[DateOrder] = Counter()
        self._backwards: Counter[DateOrder] = Counter()
        self._latest: dict[DateOrder, date] = {}
        self._dates: dict[str, dict[DateOrder, date]] = {}
        self._seen = 0
        self._lacks_zone = False

    def see(self, stamp: Stamp, *, in_sequence: bool = False, hint: date | None = None) -> None:
        """`in_sequence`: it should be no earlier than the last such. `hint`: its likely day."""
        self._seen += 1
        self._dates[stamp.written] = stamp.days
        self._lacks_zone |= stamp.clock.tzinfo is None
        for order, day in stamp.days.items():
            self._valid[order] += 1
            if day == hint:
                self._hinted[order] += 1
            if in_sequence:
                self._backwards[order] += day < self._latest.get(order, day)
                self._latest[order] = day

    def order(self) -> DateOrder:
        """What the file proves comes first, then the option, then what the file makes likely."""
        orders = [order for order in ORDERS if self._valid[order] == max(self._valid.values(), default=0)]
        if self._options.date_order in orders:
            return self._options.date_order
        most_hints = max(self._hinted[order] for order in orders)
        orders = [order for order in orders if self._hinted[order] == most_hints]
        fewest_steps_back = min(self._backwards[order] for order in orders)
        orders = [order for order in orders if self._backwards[order] <= 4 * fewest_steps_back]
        if len(orders) > 1 and "ymd" in orders:
            orders = ["ymd"] if self._is_year_first() else orders[:-1]
        for written, days in self._dates.items():
            if len({days.get(order) for order in orders}) > 1:
                raise ImportQuestion(
                    f"Nothing in {self._label} settles whether its dates, such as {written}, have the day "
                    "or the month first, so their order is ambiguous.",
                    f"Give {' or '.join(f'--date-order {order}' for order in orders)}.",
                    option="date_order",
                    choices={order: ORDERS[order] for order in orders},
                )
        return orders[0]

    def misfits(self, order: DateOrder) -> int:
        """How many dates make no sense in this order."""
        return self._seen - self._valid[order]

    def notes(self) -> list[Note]:
        if not self._lacks_zone or self._options.zone:
            return []
        return [Note("Times that name no zone were taken as this computer's; --timezone sets another.")]

    def _is_year_first(self) -> bool:
        """Few write 24/03/14 for 2024. It shows as one day and month that recurs across "years"."""
        days = [days["ymd"] for written, days in self._dates.items() if written and "ymd" in days]
        return len({day.day for day in days}) > len({day.replace(day=1) for day in days})
