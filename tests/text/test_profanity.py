import pytest

from sayback.text.profanity import is_profane

PROFANE = [
    *[
        "oh shit",
        "Fucking hell",
        "what a clusterfuck",
        "that's BULLSHIT!",
        "damn",
        "pissed off",
        "you retard",
    ],
    *["fuuuuck", "shiiiit", "asssss", "f*ck", "f***", "sh!t", "s**t", "a$$", "b1tch", "f u c k", "**shit**"],
    *["wtf", "lmfao", "stfu", "🖕", "🖕🏽", ":middle_finger:"],
    *["qué mierda", "hijo de puta", "porra", "putain", "Scheiße", "блять", "пиздец", "заёб"],
]
CLEAN = [
    *[
        "I am gay",
        "Scunthorpe",
        "assert it",
        "first class",
        "pass",
        "assess",
        "cocktail",
        "Dickens",
        "shiitake",
    ],
    *["Thanks, Dick", "hello", "the shell", "sooo goood", "a*b", "**out of** stock", "Nigeria", "Wankel", ""],
    *["désolé pour le retard", "con gusto", "computadora", "jag fick det", "требовать", "рубля", "страхуем"],
]


@pytest.mark.parametrize("text", PROFANE)
def test_profane(text):
    assert is_profane(text)


@pytest.mark.parametrize("text", CLEAN)
def test_clean(text):
    assert not is_profane(text)
