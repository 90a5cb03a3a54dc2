"""How nearly two short replies mean the same: the encoder's opinion, corrected where it is blind."""

from collections.abc import Container, Sequence

import numpy as np
import regex

from sayback.arrays import Bools, Floats, Ints, unit
from sayback.text.canonical import is_negated
from sayback.text.language import detect_language

_SHRINKAGE = 10
_LONGEST_PADDED = 8

_OPENING = regex.compile(
    r"^(?:(?:ok|alright|yeah|yep|yup|haha|lol) |(?:cool|great|awesome|perfect|nice) (?=thanks))"
)
_ENDING = regex.compile(
    r" (?:haha|lol|man|dude|bro|mate|buddy|sir|guys|folks|everyone|everybody"
    r"|(?<=(?:hi|hey|hello|thanks|morning|night) )all|(?<=thanks )again)$"
)
# The multilingual encoder places most phrases well, but not these, which are the commonest of all.
_TRANSLATIONS = {
    foreign: english
    for english, listed in {
        "thanks": "gracias,obrigado,obrigada,merci,danke,grazie,bedankt,dzięki,dziękuję,teşekkürler,"
        "terima kasih,спасибо,дякую,شكرا,धन्यवाद,谢谢,ありがとう,감사합니다",
        "you are welcome": "de nada,de rien,gern geschehen,prego,не за что,不客气,どういたしまして",
        "yes": "sí,sim,oui,ja,sì,evet,да,نعم,हाँ,是的,はい,네",
    }.items()
    for foreign in listed.split(",")
}
_QUESTION = regex.compile(
    r"(?:(?:ok|and|so|but|hi|hey|hello|sorry|wait|well|haha|lol) )*+"
    r"(?:(?:what(?! an? )|when|where|who|why|how|which)\b"
    r"|(?:am|is|are|was|were|did|does|can|could|would|should|may) (?:i|we|you|it|that|this|there)\b"
    r"|(?:do|have|will) (?:i|we|you)\b)"
)
_SUBJECT = regex.compile(
    r"\b(?:(i|we)|(you)|(it|that|this)) (?:am|is|are|was|can|do|does|did|will|have|got)\b"
)
_TIME = regex.compile(r"\b(?:(morning)|(afternoon)|(evening)|(night|tonight)|(today)|(tomorrow)|(weekend))\b")
_CHOICE = regex.compile(r"\b(?:(first|former)|(?<!\b(?:a|one) )(second|latter)|(third))\b")
_WORD = regex.compile(r"\p{L}{2}|\p{Lo}")
_ABBREVIATION = regex.compile(r"[b-df-hj-np-tv-xz]+|yw|xd")


class Likeness:
    """Compares canonical forms. Those in `idioms` are taken whole, and never as a padded shorter form."""

    def __init__(self, forms: Sequence[str], vectors: Floats, *, idioms: Container[str] = ()) -> None:
        self.negated: Bools = np.array([is_negated(form) for form in forms], bool)
        rows = {form: row for row, form in enumerate(forms)}
        cores = [rows[_core(form, rows, idioms)] for form in forms]
        readable = np.array([_is_readable(form) for form in forms], bool)
        self._vectors = (_spread_out(vectors) * readable[:, None])[cores]
        self._slots = np.array([_slots(form) for form in forms], np.int8)[cores].T

    def between(self, these: Ints, those: Ints) -> Floats:
        """A row of cosines for each of `these`; 0 where just one is negated, or where a slot differs."""
        fits: Bools = self.negated[these, None] == self.negated[those]
        for slot in self._slots:
            ours, theirs = slot[these, None], slot[those]
            fits &= (ours == theirs) | (ours * theirs == 0)
        cosines: Floats = (self._vectors[these] @ self._vectors[those].T) * fits
        return cosines


def _core(form: str, known: Container[str], idioms: Container[str]) -> str:
    """The known form that this one translates or pads. In "ok thanks man", only one word matters."""
    if form in idioms or form.count(" ") >= _LONGEST_PADDED:
        return form
    for other in (_TRANSLATIONS.get(form, form), _OPENING.sub("", form), _ENDING.sub("", form)):
        if other != form and (core := _core(other, known, idioms)) in known:
            return core
    return form


def _is_readable(form: str) -> bool:
    """The encoder knows few emoji and abbreviations, and puts all that it does not know in one place."""
    return bool(_WORD.search(form)) and not _ABBREVIATION.fullmatch(form)


def _slots(form: str) -> list[int]:
    """Whether it asks or tells, about whom, when, and which option. 0 is unknown, and fits anything."""
    is_english = form.isascii() and detect_language([form]) in ("en", None)
    mood = 1 if _QUESTION.match(form) else 2 if is_english else 0
    return [mood, _which(_SUBJECT, form), _which(_TIME, form), _which(_CHOICE, form)]


def _which(choices: regex.Pattern[str], form: str) -> int:
    found = choices.search(form)
    return found.lastindex if found and found.lastindex else 0


def _spread_out(vectors: Floats) -> Floats:
    """Damp the directions that all short replies share, so that one threshold suits any encoder."""
    count, width = vectors.shape
    centred = vectors - vectors.sum(axis=0) / (count + 50)
    variances, directions = np.linalg.eigh(centred.T @ centred / (count + width))
    floor = _SHRINKAGE * (centred**2).mean() + 1e-9
    return unit(centred @ directions / np.sqrt(variances + floor))
