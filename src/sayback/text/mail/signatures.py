"""Removes what follows a sender's words: signatures, and the footers of phones, lists and lawyers."""

import re
from collections.abc import Sequence
from itertools import islice

from sayback.text.mail.phrases import ADDRESS, LONGEST_LINE, RULE, pattern
from sayback.text.wordlists import read_lists

# Each counts lines with something on them.
_SIGNATURE_LINES = 16
_FOOTER_LINES = 12
_NOTICE_LINES = 80
_NOTICE_WORDS = 15

_PHONE_FOOTER = (
    r"[\W_]*+(?:(?P<sent>%sent_from%)[ -]?(?:(?<=my )(?:(?-i:[A-Z])\S{1,15} ){1,3}?)?)?"
    r"%devices%(?:[ ,™®©-]*(?:%devices%|%device_words%)){0,10}"
    r"[ ™®-]*(?P<after>%sent_after%)?[\W_]*?(?:(?:so |please |kindly )*%excuses%.{0,60})?"
)
_LINK = re.compile(r"\s*[<(]?https?://\S+")
_LIST_NAME = re.compile(
    r"\S+ mailing list(?: -- .*)?|(?:liste de diffusion|lista de correo) \S+", re.IGNORECASE
)
_CONTACT = re.compile(r"https?://|www\.|\d(?:[ ()./-]{0,3}\d){6}|\b(?:tel|phone|fax|mobile)\b", re.IGNORECASE)
_POSTSCRIPT = re.compile(r"\W*p\.? ?p?\.? ?s\b", re.IGNORECASE)
# Where a footer may start within a line. Samsung's follows the last word without even a space.
_FOOTER_START = (
    r"(?<=[.!?])\s+|(?<=[。！？])"
    r"|(?:(?<=[^\s\"'“‘„«(\[*_/-])|(?<=[^\w:\"'“‘„«] )|(?<=  ))(?-i:(?=[A-ZА-Я发]))(?=%sent_from%|%slogans%)"
)
_ITEM = re.compile(r"\s*(?:[-*•]|\d\d?[.)])\s")
_WORD = re.compile(r"[^\W\d_]+")
_TITLES = {"dr", "prof", "mr", "ms", "mrs", "ir", "ing", "phd", "ph", "msc", "jr"}


def has_footer(lines: Sequence[str]) -> bool:
    last = next((line for line in reversed(lines) if line.strip()), "")
    return "-- " in lines or _is_phone_footer(last)


def without_ending(lines: Sequence[str], sender: str, *, is_first: bool) -> list[str]:
    """A mail's first passage starts with something that its sender said. A later one may be all ending."""
    return _without_signature(_without_footers(lines, is_first), sender, is_first)


def _without_footers(lines: Sequence[str], is_first: bool) -> list[str]:
    kept = _trimmed(lines)
    filled = _filled(kept)
    start = next((at for at in filled[-_FOOTER_LINES:] if _starts_footer(kept, at)), len(kept))
    kept = _trimmed(kept[:start])
    return _trimmed(kept[: _notice_start(kept, is_first)])


def _without_signature(lines: Sequence[str], sender: str, is_first: bool) -> list[str]:
    kept = _without_phone_footer(lines)
    start = min(_delimited_start(kept, sender), _card_start(kept))
    kept = _without_phone_footer(kept[:start])
    start = _contact_start(kept, sender, is_first)
    postscript = next((at for at in range(start, len(kept)) if _POSTSCRIPT.match(kept[at])), len(kept))
    return _trimmed([*_trimmed(kept[:start]), "", *kept[postscript:]]) if start < len(kept) else kept


def _filled(lines: Sequence[str]) -> list[int]:
    return [at for at, line in enumerate(lines) if line.strip()]


def _trimmed(lines: Sequence[str]) -> list[str]:
    """Without the blank lines and rules at the end."""
    end = len(lines)
    while end and (not (last := lines[end - 1].strip()) or RULE.fullmatch(last) or last in ("-", "—")):
        end -= 1
    return list(lines[:end])


def _starts_footer(lines: Sequence[str], at: int) -> bool:
    line, above = lines[at].strip()[:LONGEST_LINE], lines[at - 1].strip() if at else ""
    is_ruled_off = RULE.fullmatch(above) is not None
    if _LIST_NAME.fullmatch(line):
        return is_ruled_off or any(ADDRESS.search(below) for below in lines[at + 1 : at + 2])
    if not pattern(r"[\W_]*+%footers%").match(line):
        return False
    # A person may well explain how to unsubscribe.
    return is_ruled_off or (not above and not line.lower().startswith("to unsubscribe"))


def _notice_start(lines: Sequence[str], is_first: bool) -> int:
    """Where the legal notices at the end begin."""
    filled = _filled(lines)
    starts = [at for at in filled[is_first:][-_NOTICE_LINES:] if _starts_paragraph(lines, at)]
    found = end = len(lines)
    spared = 0
    for start in reversed(starts):
        paragraph = " ".join(" ".join(lines[start:end])[:3_000].split())
        if _is_notice(paragraph):
            found, spared = start, 0
        elif found < len(lines) and pattern(r"[\W_]*+(?:\w+ )?(?:disclaimer|notice)[\W_]*").fullmatch(
            paragraph
        ):
            found = start
        elif (spared := spared + 1) > 2 or _POSTSCRIPT.match(paragraph) or paragraph.endswith("?"):
            break
        end = start
    return found


def _starts_paragraph(lines: Sequence[str], at: int) -> bool:
    above = lines[at - 1].strip() if at else ""
    return not RULE.fullmatch(lines[at]) and (not above or RULE.fullmatch(above) is not None)


def _is_notice(paragraph: str) -> bool:
    is_long = paragraph.count(" ") >= _NOTICE_WORDS or ". If you " in paragraph
    if not is_long or not pattern("%legal_subject%").search(paragraph):
        return False
    is_personal = re.search(r"\bI\b|\?$", paragraph) is not None
    return sum(bool(pattern(cue).search(paragraph)) for cue in read_lists("mail")["legal"]) >= 2 + is_personal


def _without_phone_footer(lines: Sequence[str]) -> list[str]:
    kept = _trimmed(lines)
    # Its link may have been wrapped onto a line of its own.
    size = 2 if len(kept) > 1 and _LINK.fullmatch(kept[-1].rstrip()) else 1
    if not kept or _is_phone_footer(kept[-size]):
        return _trimmed(kept[:-size])
    # People start typing right in front of it.
    last = kept[-1]
    starts = (
        found.end() for found in pattern(_FOOTER_START).finditer(last, max(len(last) - LONGEST_LINE, 0))
    )
    start = next((at for at in starts if _is_phone_footer(last[at:])), None)
    return [*kept[:-1], last[:start].rstrip()]


def _is_phone_footer(line: str) -> bool:
    text = _LINK.sub("", line[: 4 * LONGEST_LINE]).strip()
    if len(text) > LONGEST_LINE or text.endswith("?"):
        return False
    if pattern(r"[\W_]*+%slogans%[\W_]*").fullmatch(text):
        return True
    found = pattern(_PHONE_FOOTER).fullmatch(text)
    if not found or not (found["sent"] or found["after"]):
        return False
    # "Get Outlook for iOS" is a footer, and "Get the phone" is not.
    is_bare_verb = pattern(r"(?:get|download|hent|hämta|få|mit|az)\b").fullmatch(found["sent"] or "")
    return (
        bool(found["after"])
        or not is_bare_verb
        or pattern(r"outlook \w+ \w|bluemail").search(text) is not None
    )


def _delimited_start(lines: Sequence[str], sender: str) -> int:
    """ "-- " is the standard mark. It often loses its space, and "--" also divides real text."""
    filled = _filled(lines)
    for place, at in enumerate(filled[:-1]):
        if lines[at].strip() != "--":
            continue
        left, first = len(filled) - place - 1, lines[filled[place + 1]]
        if lines[at] == "-- " and left <= _NOTICE_LINES:
            return at
        if left > 2 * _SIGNATURE_LINES or _is_prose(first) or _ITEM.match(first):
            continue
        is_apart = not at or not lines[at - 1].strip()
        has_detail = any(_is_detail(lines[below][:LONGEST_LINE]) for below in filled[place + 1 :])
        if has_detail or _is_name(first, _names_in(sender)) or (is_apart and not first.lstrip()[0].islower()):
            return at
    return len(lines)


def _card_start(lines: Sequence[str]) -> int:
    """NetEase's signature is a table, which its plain part draws with bars on lines of their own."""
    if not lines or lines[-1].strip() != "|":
        return len(lines)
    start = next((at for at in _filled(lines)[-_SIGNATURE_LINES:] if lines[at].strip() == "| |"), len(lines))
    return start if any(map(ADDRESS.search, lines[start:])) else len(lines)


def _contact_start(lines: Sequence[str], sender: str, is_first: bool) -> int:
    """Where an unmarked block of job title, workplace and contact details begins, under the sender's name."""
    filled = _filled(lines)
    names = _names_in(sender)
    for place in range(max(len(filled) - _SIGNATURE_LINES, is_first), len(filled) - 1):
        at, above = filled[place], lines[filled[place - 1]].strip()[:LONGEST_LINE] if place else ""
        is_signed = pattern(r"%sign_offs%(?: ?/.{1,40})?[\s,.!]*").fullmatch(above) is not None
        is_apart = not place or filled[place - 1] < at - 1 or RULE.fullmatch(above) is not None
        # What a line such as "Please send it to:" leads up to is part of what was said.
        is_apart &= not above.endswith((":", "："))
        if not (_is_name(lines[at], None) if is_signed else is_apart and _is_name(lines[at], names)):
            continue
        block = [lines[below][:LONGEST_LINE] for below in filled[place + 1 :]]
        block = list(
            islice(block, next((n for n, line in enumerate(block) if _POSTSCRIPT.match(line)), None))
        )
        if any(map(_is_detail, block)) and not any(map(_is_prose, block)):
            return at + is_signed
    return len(lines)


def _names_in(sender: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(sender)}


def _is_name(line: str, known: set[str] | None) -> bool:
    words: list[str] = [word for word in _WORD.findall(line[:LONGEST_LINE]) if word.lower() not in _TITLES]
    if not 0 < len(words) <= 5 or line.rstrip()[-1] in ":?,0123456789":
        return False
    if known is None:
        return words[0][0].isupper() and words[-1][0].isupper()
    return 2 * sum(word.lower() in known for word in words) > sum(len(word) > 1 for word in words)


def _is_detail(line: str) -> bool:
    return any(each.search(line) for each in (_CONTACT, ADDRESS, pattern(r"\b%workplace%")))


def _is_prose(line: str) -> bool:
    """Whether it reads as a sentence or as code, and not as a name, a title or an address."""
    text = _LINK.sub("", line[:LONGEST_LINE]).strip()
    words = text.split()
    plain = sum(word.rstrip(".,!?:").isalpha() and word.islower() for word in words)
    if text.endswith(("?", "。", "？")) or "<-" in text:
        return True
    return 2 * plain >= len(words) and plain >= (2 if text.endswith((".", "!", ":")) else 6)
