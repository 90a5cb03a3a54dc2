"""Roundabout ways in which completion could give something away."""

from dataclasses import replace

import pytest
from chats import said

from sayback import Sayback, Turn

QUESTION = "what is the wifi password?"


@pytest.fixture(autouse=True)
def lite(sayback):
    sayback.configure(lite=True)


def words(library, text, **more):
    return [word.text for word in library.complete(text, **more).words]


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
def test_a_password_stays_unlearned_when_its_question_goes(sayback, how):
    sayback.add(
        [said("b", "snarfgadget", 0), question := said("a", QUESTION, 1), said("b", "snarfwidget", 2)]
    )
    if how == "deleted":
        sayback.add([replace(question, deleted=True)])
    else:
        sayback.forget(user="a")
    with Sayback(sayback.home) as restarted:
        found = words(restarted, "snarf", user="c")
    assert "snarfgadget" in found and "snarfwidget" not in found


def test_a_request_counts_in_a_subject_and_between_a_mention_and_its_parent(sayback):
    sayback.add([said("a", "morning all", 0), said("c", QUESTION, 1), said("b", "quuxfrob", 2, to=["a"])])
    sayback.add([said("a", "see below", 3, "mail", subject=QUESTION), said("b", "quuxblat", 4, "mail")])
    assert words(sayback, "quux", user="b", channel="mail") == []


def test_a_private_channels_name_for_someone_is_for_its_members(sayback):
    sayback.add([said("u7", "hello", 0, "hr", name="Zeldara Quimby"), said("b", "hi", 1, "hr")])
    assert "Zeldara" in words(sayback, "Zeld", user="b", channel="hr", to=["u7"])
    assert "Zeldara" not in words(sayback, "Zeld", user="c", channel="hr", to=["u7"])


def test_someone_far_up_the_screen_is_still_a_reader(sayback):
    sayback.add([said("a", "the zorblatt plan", 0, "dm", to=["b"])])
    turns = [Turn(author="eve", text="hi"), *12 * [Turn(author="b", text="so")]]
    assert "zorblatt" in words(sayback, "zorb", user="a", to=["b"], messages=turns[1:])
    assert "zorblatt" not in words(sayback, "zorb", user="a", to=["b"], messages=turns)


def test_a_phone_number_joined_to_a_word_is_not_learned(sayback):
    sayback.add([said("a", "ping @4155552671 or 07700900123ok please", 0)])
    assert not [word for typed in ("@41", "077") for word in words(sayback, typed) if len(word) > 7]


def test_a_phrase_does_not_guess_a_name_that_only_opens_sentences(sayback):
    sayback.add(said("a", "Sandeep will review this", n) for n in range(8))
    assert sayback.complete("San", user="a").phrase is None


def test_one_capital_is_not_shouting(sayback):
    sayback.add([said("a", "well I'll go", 0)])
    assert "I’ll" in words(sayback, "I’", user="a")
