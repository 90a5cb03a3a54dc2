import pytest
from chats import said
from typists import ask, often, taught

from sayback.complete.fitting.weights import fit_threshold


def phrase(line, typed, extra=(), **more):
    return ask(taught([*extra, *often("ana", line, 30)]), typed, **more).phrase


def test_a_phrase_is_the_characters_to_append():
    assert phrase("see you tomorrow then", "see you to") == "morrow then"
    assert phrase("see you tomorrow then", "see you ") == "tomorrow then"
    assert phrase("我们明天见", "我们") == "明天见"


def test_there_is_none_when_unsure_or_for_one_word_or_after_a_slip():
    lines = [f"see you {when}" for when in ("at lunch", "in class", "next week", "on stage")]
    assert ask(taught([each for line in lines for each in often("ana", line)]), "see you ").phrase is None
    assert phrase("see you tomorrow", "see you to") is None
    assert phrase("see you tomorrow then", "see you tmoorr") is None


@pytest.mark.parametrize("risky", ["him", "her", "fucking", "42", "v2", "five", "Zorbo", "@zorbo", "cancer"])
def test_a_phrase_stops_before_what_it_must_not_guess(risky):
    assert phrase(f"please send it to {risky} today", "please s") == "end it to"


def test_a_name_in_lower_case_is_still_a_name():
    assert phrase("please send it to ngozi", "please s", [said("U1", "hi", name="Ngozi")]) == "end it to"


def test_a_name_on_screen_is_not_invented():
    assert phrase("please send it to Zorbo", "please s", screen=["Zorbo needs it"]) == "end it to Zorbo"


def test_none_is_offered_under_a_delicate_subject():
    assert phrase("please send it to me", "please s", screen=["the divorce papers came"]) is None


def test_the_threshold_is_the_lowest_that_is_right_often_enough():
    cases = 300 * [([0.9, 0.71], 1)] + 100 * [([0.9, 0.8], 2)]
    assert fit_threshold(cases, default=0.7) == pytest.approx(0.725)
    assert fit_threshold(cases[:5], default=0.7) == 0.7
    assert fit_threshold(100 * [([1.0, 0.9], 0)], default=0.7) > 0.9
