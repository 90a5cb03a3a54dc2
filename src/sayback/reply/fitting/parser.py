"""Canonical forms from a dependency parse, as Smart Reply makes them: head words without modifiers."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sayback.errors import SaybackError
from sayback.text.canonical import canonical, is_negated

_MODIFIERS = frozenset({"advmod", "amod", "npadvmod", "intj", "discourse", "vocative"})
_QUESTION_WORDS = frozenset({"WRB", "WDT", "WP"})


def parsed_canonicals(texts: Sequence[str], model: str) -> list[str]:
    """One form for each text. `model` is a spaCy pipeline's name or folder, such as en_core_web_sm."""
    parser = _load(model)
    forms = [canonical(text) for text in texts]
    distinct = list(dict.fromkeys(forms))
    reduced = {form: _head_words(parse) for form, parse in zip(distinct, parser.pipe(distinct), strict=True)}
    return [reduced[form] for form in forms]


def _head_words(parse: Any) -> str:
    dropped = {part.i for token in parse if _is_modifier(token) for part in token.subtree}
    return canonical("".join(token.text_with_ws for token in parse if token.i not in dropped)) or parse.text


def _is_modifier(token: Any) -> bool:
    if token.dep_ not in _MODIFIERS or token.tag_ in _QUESTION_WORDS:
        return False
    # With no full verb, the modifier is the message: "good idea", "me too", "I am back".
    if token.head.dep_ == "ROOT" and token.head.pos_ not in ("VERB", "ADJ") and token.dep_ != "intj":
        return False
    return not any(is_negated(part.text) for part in token.subtree)


@cache
def _load(model: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise SaybackError("The parser needs spaCy. Run `pip install 'sayback[parser]'`.") from error
    try:
        return spacy.load(model, exclude=["ner", "lemmatizer"])
    except OSError as error:
        raise SaybackError(
            f"spaCy has no pipeline named {model!r}. Run `python -m spacy download {model}`, "
            "or give the folder that holds it."
        ) from error
