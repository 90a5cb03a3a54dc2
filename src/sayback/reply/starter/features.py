"""What a message's words say about its act. A sentence vector mostly gives its topic."""

# Word lists read best as prose.
# ruff: noqa: SIM905

from collections.abc import Iterator
from itertools import pairwise

from sayback.text.tokens import NAME, tokens

_KEPT_CHARACTERS = 150  # At each end: a long message does its asking first or last.
_CLAUSE_ENDS = frozenset(".!?,:;-–—…")
_SPELLINGS = {
    "u": "you", "ya": "you", "ur": "your", "r": "are", "pls": "please", "plz": "please", "thx": "thanks",
    "thank": "thanks", "sry": "sorry", "apologies": "sorry", "wanna": "want", "gonna": "going",
    "anybody": "anyone", "somebody": "someone", "could": "can", "shall": "should", "okay": "ok",
    "hey": "hi", "hello": "hi", "an": "a",
}  # fmt: skip
# The words that carry a clause's grammar. With the rest blanked out, "can you _ the" is any request.
_GRAMMAR = frozenset(
    """a the this that these those my your our his her their i you we he she it they me us him them there
    im ive ill id youre youve were weve its thats theres heres lets is are am was be been do does did have
    has had can will would should may might not no dont doesnt didnt cant wont isnt what whats how hows why
    when where who which to for of in on at with about from if or and but so because any anyone someone
    please thanks sorry just still yet want need like let got get going try ok hi here""".split()
)
_ASKING = frozenset(
    """is are am was were do does did have has can will would should may isnt what whats how hows why when
    where who which any anyone want""".split()
)
_NEGATIONS = frozenset(
    "not no never dont doesnt didnt cant wont isnt wasnt arent havent hasnt couldnt".split()
)
_YOU = frozenset(("you", "your"))
_ME = frozenset(("i", "im", "ive", "ill", "my", "we"))


def features(text: str) -> set[str]:
    """Words and word pairs, the grammar that opens each clause, and the message's shape."""
    if len(text) > 2 * _KEPT_CHARACTERS:
        text = f"{text[:_KEPT_CHARACTERS]} {text[-_KEPT_CHARACTERS:]}"
    clauses = list(_clauses(text))
    found = _form(clauses)
    for words, end in clauses:
        shapes = [_shape(word) for word in words]
        found.update(words, map(" ".join, pairwise(["^", *words, "$"])), map(" ".join, pairwise(shapes)))
        found.update("^ " + " ".join(shapes[:count]) for count in (1, 2, 3, 4))
        found.update(f"{word[:4]}~" for word in words if len(word) > 3 and word not in _GRAMMAR)
        if end in ("?", "!"):
            found.update((end, f"{shapes[0]} {end}"))
    if clauses:
        found.add(f"last:{_shape(clauses[-1][0][0])}")
    return found


def _form(clauses: list[tuple[list[str], str]]) -> set[str]:
    """Whether the message asks or tells, paired with its length, whom it is about and any negation."""
    said = [word for words, _ in clauses for word in words]
    mood = "asks" if any(end == "?" or words[0] in _ASKING for words, end in clauses) else "tells"
    length = len(said).bit_length()
    return {
        f"mood:{mood}",
        f"length:{length}",
        f"{mood}:length:{length}",
        f"{mood}:about:{not _YOU.isdisjoint(said)}:{not _ME.isdisjoint(said)}",
        f"{mood}:negated:{not _NEGATIONS.isdisjoint(said)}",
    }


def _clauses(text: str) -> Iterator[tuple[list[str], str]]:
    """Each clause's words, and the mark that ends it."""
    words: list[str] = []
    for token in [*tokens(text), "."]:
        if token in _CLAUSE_ENDS:
            if words:
                yield words, token
            words = []
        elif token not in (NAME, "@"):
            word = token.replace("'", "") or token
            words.append(_SPELLINGS.get(word, word))


def _shape(word: str) -> str:
    if word in _GRAMMAR:
        return word
    if word[0].isdigit():
        return "0"
    return "_ed" if word.endswith("ed") else "_ing" if word.endswith("ing") else "_"
