import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayback.soc2seq.places import NOWHERE, place_of

QUEENS = ("us", "us/new york", "us/new york/queens")


@pytest.mark.parametrize(
    ("location", "place"),
    [
        (("US", "New York", "Queens"), QUEENS),
        (("U.S.A.", " new york city", "Queens County", "Astoria"), QUEENS),
        ((40.7282, -73.7949), QUEENS),
        (("America/New_York",), ("us", "us/new york", "")),
        (("US/Eastern",), ("us", "us/new york", "")),
        (("Asia/Calcutta",), ("in", "in/kolkata", "")),
        # tzdata links these two to zones in other countries.
        (("Europe/Amsterdam",), ("nl", "nl/amsterdam", "")),
        (("Iceland",), ("is", "", "")),
        (("South Korea", "Seoul"), ("kr", "kr/seoul", "")),
        (("भारत", "दिल्ली"), ("भारत", "भारत/दिल्ली", "")),
        (("", "Paris"), ("", "/paris", "")),
    ],
)
def test_keys(location, place):
    assert place_of(location) == place


@pytest.mark.parametrize(
    "routes",
    [
        [("Brazil", "São Paulo"), ("America/Sao_Paulo",), (-23.55, -46.63)],
        [("United Kingdom", "London"), ("Europe/London",), (51.46, -0.2)],
        [("mx", "Mexico City"), ("America/Mexico_City",), (19.43, -99.13)],
        [("Argentina", "Buenos Aires"), ("America/Argentina/Buenos_Aires",), (-34.6, -58.4)],
    ],
)
def test_names_zones_and_coordinates_agree_on_the_city(routes):
    [city] = {place_of(location)[1] for location in routes}
    assert city


def test_a_city_does_not_reach_across_a_border():
    assert place_of((42.29, -83.02))[:2] == ("ca", "ca/windsor")


def test_namesakes_stay_apart():
    assert place_of(("GB", "London"))[1] != place_of(("CA", "London"))[1]


@pytest.mark.parametrize(
    "location", [(), ("",), ("UTC",), ("Etc/GMT+5",), ("Mars/Olympus",), (0.0, 0.0), (91.0, 0.0), (1.0,)]
)
def test_no_place(location):
    assert place_of(location) == NOWHERE


@given(st.lists(st.text() | st.floats() | st.integers(), max_size=5).map(tuple))
def test_anything_gives_three_keys(location):
    assert [type(key) for key in place_of(location)] == [str] * 3
