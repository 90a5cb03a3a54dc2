"""Picks out what a mail wants answered. The models read a sentence or two, and a mail has many."""

import re

from sayback.text.mail.letter import is_answer
from sayback.text.memo import memoised
from sayback.text.prepare import sentences

_BRIEF_WORDS = 25
# So few words say little without their neighbour: "Any ideas?", "Let me know."
_FRAGMENT_WORDS = 3

_ASKS = re.compile(r"\w[)\"' ]?[?？]+[)\"']?$")
_REQUESTS = re.compile(
    r"(?:^|, )(?:please|kindly|(?:could|can|would|will) you)\b(?! (?:find|see|note)\b)"
    r"|\bi(?: would|'d|’d) (?:be (?:\w+ )?grateful|(?:\w+ )?appreciate)|\bi (?:was|am) wondering",
    re.IGNORECASE,
)


@memoised(256)
def point_of(text: str, subject: str) -> str:
    """Its last question or request, or else how it opens. `subject` is given for a thread's first mail."""
    said = [sentence for line in text.split("\n") for sentence in sentences(line)]
    asking = [at for at, each in enumerate(said) if _ASKS.search(each) or _REQUESTS.search(each)]
    if len(text.split()) <= _BRIEF_WORDS:
        point = text
    elif asking:
        last = asking[-1]
        point = " ".join(said[max(last - _is_fragment(said[last]), 0) : last + 1])
    else:
        point = " ".join(said[: 1 if len(said[0].split()) > _BRIEF_WORDS // 2 else 2])
    # People put the whole message in the subject, and add a few words below.
    if not subject or is_answer(point) or len(text.split()) > _BRIEF_WORDS:
        return point
    if _ASKS.search(subject) and (not asking or _is_fragment(point)):
        return f"{point} {subject}"
    return f"{subject.rstrip('.')}. {point}" if _is_fragment(point) and not _is_fragment(subject) else point


def _is_fragment(text: str) -> bool:
    return len(text.split()) <= _FRAGMENT_WORDS
