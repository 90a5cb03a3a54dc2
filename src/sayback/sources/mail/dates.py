"""When a mail was sent."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from email.utils import parsedate_to_datetime

from sayback.sources.mail.headers import Headers

# Earlier than this, a clock was never set.
_EARLIEST = datetime(1981, 1, 1, tzinfo=UTC)
# The standard library knows only the North American names.
_ZONES = {"BST": 1, "WEST": 1, "CET": 1, "MET": 1, "MEZ": 1, "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2}
_ZONES |= {"EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12}
_ZONE_NAME = re.compile(rf"(?<=\d )({'|'.join(_ZONES)})\b")
_LOOSE_OFFSET = re.compile(r"(?<=\d) ?(?:GMT|UTC?)?([+-])(\d\d?):?(\d\d)?(?= \(|$)")
_HALF_DAY = re.compile(r"(\d\d?)(:\d\d(?::\d\d)?) ?([AP])\.? ?M\b\.?", re.IGNORECASE)
_OFFSET_BEFORE_YEAR = re.compile(r"([+-]\d{4}) (\d{4})$")
_DELIVERED = re.compile(r"\d{9,10}(?=\.)")


def time_of(headers: Headers, *, arrival: str, file_name: str, zone: tzinfo | None) -> datetime | None:
    """The Date header or, if that is missing or absurd, when the mail arrived."""
    latest = datetime.now(UTC) + timedelta(days=2)
    # Maildir names a file after the second of its delivery.
    second = _DELIVERED.match(file_name)
    stated = (
        (headers.raw("date"), zone),
        (headers.raw("received").rpartition(";")[2], UTC),
        (_OFFSET_BEFORE_YEAR.sub(r"\2 \1", arrival), UTC),
        (datetime.fromtimestamp(int(second[0]), UTC).isoformat() if second else "", UTC),
    )
    times = (_parse(text.strip()[:100], assumed) for text, assumed in stated)
    return next((time for time in times if time and _EARLIEST < time < latest), None)


def _parse(text: str, zone: tzinfo | None) -> datetime | None:
    for parse in (datetime.fromisoformat, _parse_mail_date):
        with suppress(ValueError, OverflowError, OSError):
            time = parse(text)
            return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
    return None


def _parse_mail_date(text: str) -> datetime:
    text = _ZONE_NAME.sub(lambda name: f"+{_ZONES[name[1]]:02}00", text)
    text = _HALF_DAY.sub(lambda time: f"{int(time[1]) % 12 + 12 * (time[3] in 'Pp')}{time[2]}", text)
    text = _LOOSE_OFFSET.sub(lambda offset: f" {offset[1]}{offset[2]:0>2}{offset[3] or '00'}", text)
    # "-0000" is UTC, from a sender who does not say where they are.
    return parsedate_to_datetime(text.replace("-0000", "+0000"))
