import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayback.text.canonical import are_alike, canonical, is_negated
from sayback.text.tokens import words


@pytest.mark.parametrize(
    ("form", "wordings"),
    [
        ("thanks", ["Thanks!!", "thanks so much", "thaaanks", "Thank you very much {name} :)", "thx 🙏"]),
        ("cool", ["Coooool", "oh, very cool!", "so cool", "really really cool"]),
        ("ok", ["OK.", "okay", "okk", "ah ok", "ok ok", "👍 ok"]),
        ("haha", ["hahaha", "HAHAHAH", "ahaha", "hehe"]),
        ("lol", ["lool", "lololol", "LOL :D"]),
        ("i can not", ["I can't", "I can’t", "i cant", "I cannot"]),
        ("i am not sure", ["I'm not really sure", "hmm, im not sure"]),
        ("no thanks", ["No, thank you!", "nooo thanks"]),
        ("👍", ["👍👍", "👍🏽", "{name} 👍"]),
        (":)", [":-)", ":)))"]),
        ("it has been fun", ["It's been fun"]),
        ("gracias", ["¡Muchas gracias!", "graciaaas"]),
        ("спасибо", ["Спасибо большое)))", "спасибооо"]),
        ("谢谢", ["谢谢！", "谢谢 😀"]),
        ("1000", ["1000!"]),
    ],
)
def test_wordings_share_a_form(form, wordings):
    assert {canonical(wording) for wording in wordings} == {form}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("not really", "really"),
        ("not really", "not"),
        ("no thanks", "thanks"),
        ("can't", "can"),
        ("oh no", "no"),
        ("uh oh", "oh"),
        ("I think so", "I think"),
        ("so do I", "do I"),
        ("good", "god"),
        ("me too", "me to"),
        ("that's a lot", "that's"),
        ("-1", "1"),
        ("I ❤️ it", "I it"),
        ("👍", "👎"),
    ],
)
def test_different_replies_stay_apart(one, other):
    assert canonical(one) != canonical(other)


CHAT = ["oh", "uh", "really", "so", "very", "not", "no", "can't", "thanks", "much", "{name}", ":)", "!", "ok"]


@given(st.text() | st.lists(st.sampled_from(CHAT)).map(" ".join))
def test_a_form_keeps_some_word_and_any_negation(text):
    assert bool(canonical(text)) == bool(words(text))
    assert is_negated(canonical(text)) == is_negated(text)


@pytest.mark.parametrize(
    "text", ["Nooo", "I don’t", "didnt", "não sei", "je n'ai", "Нет", "不行", "できません", "nicht heute"]
)
def test_negation_is_found(text):
    assert is_negated(text)


@pytest.mark.parametrize("text", ["noted", "I know", "nice knot", "I want it", "конечно", "好的", ""])
def test_plain_statements_are_not_negated(text):
    assert not is_negated(text)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("thx", "Thank you!", True),
        ("sounds good", "sounds goood to me", True),
        ("not sure", "I'm not sure yet", True),
        ("sounds good", "looks good", False),
        ("I can do that", "I can't do that", False),
        ("👍", "🎉", False),
    ],
)
def test_alike_replies(one, other, expected):
    assert are_alike(one, other) == are_alike(other, one) == expected
