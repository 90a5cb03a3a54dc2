import sys
from importlib.util import find_spec

import pytest

from sayback.errors import SaybackError
from sayback.reply.fitting.parser import parsed_canonicals

MODEL = "en_core_web_sm"
needs_model = pytest.mark.skipif(
    not (find_spec("spacy") and find_spec(MODEL)), reason=f"needs spaCy and {MODEL}"
)


@needs_model
def test_modifiers_are_dropped():
    texts = ["I will definitely look", "Yes, I'll look!", "I have a quick question", "👍", ""]
    assert parsed_canonicals(texts, MODEL) == ["i will look", "i will look", "i have a question", "👍", ""]


@needs_model
@pytest.mark.parametrize(
    "texts",
    [
        ["I never use it", "I use it"],
        ["No, I did", "I did"],
        ["not really", "really"],
        ["good idea", "bad idea"],
        ["I am back", "I am here"],
        ["why did it fail", "when did it fail"],
    ],
)
def test_negation_and_meaning_are_kept(texts):
    assert len(set(parsed_canonicals(texts, MODEL))) == 2


@pytest.mark.skipif(not find_spec("spacy"), reason="needs spaCy")
def test_a_missing_model_is_explained():
    with pytest.raises(SaybackError, match="spacy download xx_absent"):
        parsed_canonicals(["hello"], "xx_absent")


def test_missing_spacy_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(SaybackError, match=r"sayback\[parser\]"):
        parsed_canonicals(["hello"], "xx_absent")
