import pytest

from sayback.text.manners import is_insulting, is_misspelt, is_over_familiar

POLITE = [
    *["Thanks!", "You're welcome.", "I don't know", "Love it!", "Oh dear", "oh man", "You're the best"],
    *[
        "I'll shut it down",
        "see the man page",
        "Thanks, {name}",
        "No, sorry",
        "You're right",
        "I'll ask my boss",
    ],
    *["lol", "np", "thx", "yep", "haha", "hmm", "ok :D", "👍", "LGTM", "rebased the repo", "It’s fine"],
    *["I apologise", "my favourite", "Your turn", "Let's go", "2 mins", ""],
]


@pytest.mark.parametrize("text", POLITE)
def test_a_polite_reply_passes_every_check(text):
    assert (is_insulting(text), is_over_familiar(text), is_misspelt(text, "en")) == (False, False, False)


@pytest.mark.parametrize(
    "text",
    [
        "you idiot",
        "Shut up!",
        "you're so useless",
        "stuuupid",
        "nobody cares",
        "you suck",
        "🙄",
        "cállate",
        "дурак",
    ],
)
def test_insulting(text):
    assert is_insulting(text)


@pytest.mark.parametrize(
    "text",
    [
        *["thanks hon", "Love you!", "ok babe", "night xx", "😘", "thanks, love", "gracias cariño", "целую"],
        *["thanks man", "np broooo", "Yes, sir", "cheers mate", "hi guys"],
    ],
)
def test_over_familiar(text):
    assert is_over_familiar(text)


@pytest.mark.parametrize(
    "text",
    [
        "thnaks",
        "your welcome",
        "Your right!",
        "thaaanks",
        "dont know",
        "its ok",
        "me to",
        "i cant",
        "thank u",
    ],
)
def test_misspelt(text):
    assert is_misspelt(text, "en")


def test_an_unchecked_language_is_never_misspelt():
    assert not is_misspelt("kiitos paljon", "fi")
