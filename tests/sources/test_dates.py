from datetime import date, datetime, time, timedelta
from itertools import product

import pytest
from babel import Locale
from babel.dates import format_date, format_time
from hypothesis import given
from hypothesis import strategies as st

from sayback.sources.calendars import gregorian
from sayback.sources.dates import read_stamp

EVENING = "2024-03-14T21:05:00"


@pytest.mark.parametrize(
    ("written", "order", "meant"),
    [
        ("3/14/24, 9:05\u202fPM", "mdy", EVENING),
        ("14/3/2024, 9:05 p.\xa0m.", "dmy", EVENING),
        ("14.03.24, 9:05 abends", "dmy", EVENING),
        ("14/03/2024, 9:05 in the evening", "dmy", EVENING),
        ("14/03/24, 12:05 at night", "dmy", "2024-03-14T00:05:00"),
        ("14/03/24, 12:05 de la tarde", "dmy", "2024-03-14T12:05:00"),
        ("14.3.2024 klo 21.05", "dmy", EVENING),
        ("14.03.2024 г., 21:05 ч.", "dmy", EVENING),
        ("14. 3. 2024 21:05", "dmy", EVENING),
        ("21:05, 14/03/2024", "dmy", EVENING),
        ("2024-03-14, 21 h 05", "dmy", EVENING),
        ("24. 3. 14. 오후 9:05", "dmy", EVENING),
        ("2024년 3월 14일 오후 9:05", "dmy", EVENING),
        ("2024/3/14 晚上9:05", "dmy", EVENING),
        ("2024/3/14 凌晨12:05", "dmy", "2024-03-14T00:05:00"),
        ("2024/3/14 中午11:30", "dmy", "2024-03-14T11:30:00"),
        ("2024年3月14日 21時05分", "dmy", EVENING),
        ("١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م", "dmy", EVENING),
        ("१४/३/२४, रात ९:०५", "dmy", EVENING),
        ("۱۴۰۲/۱۲/۲۴, ۲۱:۰۵", "dmy", EVENING),
        ("4/9/1445 هـ، 9:05 م", "dmy", EVENING),
        ("12/24/1402 AP, 12:05", "mdy", "2024-03-14T12:05:00"),
        ("14/3/67 21:05 น.", "dmy", EVENING),
        ("14/3/2567 BE, 21:05", "dmy", EVENING),
        ("14.03.2024 ÖS 9:05", "dmy", EVENING),
        ("Thursday, March 14th, 2024 at 9:05pm", "dmy", EVENING),
        ("14-Mar-24 9 PM", "mdy", "2024-03-14T21:00:00"),
        ("14. März 2024 um 21:05 Uhr", "mdy", EVENING),
        ("14 de marzo de 2024, 21:05", "mdy", EVENING),
        ("Thu, 14 Mar 2024 21:05:00 -0330", "mdy", EVENING + "-03:30"),
        ("Thu Mar 14 21:05:00 +0000 2024", "dmy", EVENING + "+00:00"),
        ("Thu Mar 14 2024 21:05:00 GMT+0100 (Central European Time)", "dmy", EVENING + "+01:00"),
        ("3/14/2024 9:05 PM EDT", "mdy", EVENING + "-04:00"),
        ("2024-03-14 21:05:00.25 UTC", "dmy", EVENING + ".250000+00:00"),
        ("31/12/99", "dmy", "1999-12-31T00:00:00"),
    ],
)
def test_the_forms_of_many_locales(written, order, meant):
    assert read_stamp(written).moment(order).isoformat() == meant


@pytest.mark.parametrize(
    "written",
    [
        "31/02/2024 09:00",
        "14/03/2024 25:00",
        "14/03/2024 9:00 CST",
        "14/03/2024 9:00 pickup",
        "14/03, 09:00",
        "1.2.3",
    ],
)
def test_what_is_not_wholly_understood_is_not_guessed(written):
    assert read_stamp(written) is None


LOCALES = (
    "en_US en_GB en_CA en_IN de es_MX fr_CA pt_BR nl fi sv hu cs bg ru tr id vi hi bn ar_EG he ja ko zh zh_TW"
)


@given(
    st.sampled_from(LOCALES.split()),
    st.datetimes(datetime.fromisoformat("2010-01-01"), datetime.fromisoformat("2040-01-01")),
    st.sampled_from(["short", "h:mm a", "a h:mm"]),
)
def test_what_the_locale_data_writes_is_read_back(locale, moment, clock):
    pattern = Locale.parse(locale).date_formats["short"].pattern
    order = "".join(sorted("dMy", key=pattern.index)).lower()
    written = f"{format_date(moment, 'short', locale)}, {format_time(moment, clock, locale=locale)}"
    assert read_stamp(written).moment(order) == moment.replace(second=0, microsecond=0)


@pytest.mark.parametrize("locale", [*LOCALES.split(), "sl", "fr", "ro", "th", "fa", "el", "nb", "ms"])
def test_every_hour_of_a_twelve_hour_clock_is_read_back(locale):
    for hour, clock in product(range(24), ["h:mm a", "a h:mm", "h:mm B"]):
        written = format_time(time(hour, 5), clock, locale=locale)
        assert read_stamp(f"14/03/2024, {written}").clock.hour == hour, written


@given(st.text("0123456789 :./-+,hTZapm年²٣", max_size=30))
def test_no_text_is_an_error(text):
    stamp = read_stamp(text)
    assert stamp is None or all(stamp.moment(order) for order in stamp.days)


def test_persian_years_start_at_the_equinox():
    starts = [gregorian(year, 1, 1) for year in (1399, 1400, 1403, 1404)]
    assert starts == [date(2020, 3, 20), date(2021, 3, 21), date(2024, 3, 20), date(2025, 3, 21)]
    assert gregorian(1403, 12, 30) + timedelta(1) == starts[-1]
