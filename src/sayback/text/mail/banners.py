"""Removes the warnings and labels that a mail server puts above or below a sender's words."""

import re
from collections.abc import Sequence

from sayback.text.mail.phrases import RULE, pattern

_LONGEST_BANNER = 1_500

# Proofpoint repeats the start of the mail above its banner, for previews.
_PROOFPOINT = re.compile(r"\A.{0,1000}?ZjQcmQRYFpfptBannerStart.{0,3000}?ZjQcmQRYFpfptBannerEnd", re.DOTALL)
# Microsoft's "You don't often get email from" is known in any language by its link, which may be disguised.
_SENDER_LINK = r"aka\.ms(?:/|%2F)LearnAboutSenderIdentification"
_UNFAMILIAR_SENDER = re.compile(
    rf"\s*(?:\[[^\[\]]{{0,300}}{_SENDER_LINK}[^\[\]]{{0,1000}}\](?:\s*<http[^<>]*>)?"
    rf"|(?:[^\n]+\n)??[^\n]{{0,100}}(?:@| at )[^\n]{{0,200}}(?:\n[^\n]{{0,100}}?){{0,2}}?"
    rf"<[^<>]{{0,200}}{_SENDER_LINK}[^<>]*>[.。]?)",
    re.IGNORECASE,
)
# A sentence, or a line too short to have been wrapped.
_SENTENCE = re.compile(
    r"\s*+(?:(?<![^\n])[^\n.!?。]{1,55}(?=\n)"
    r"|.+?(?:[.!?][\]*=)]*(?=\s)|[。\]]|(?=\n[ \t]*\n)|(?=\n(?:Hi|Hello|Dear)\b)|\Z))",
    re.DOTALL,
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|me)\b|\?")
# People warn each other too, but in their own words.
_PROOFS = [{"stock"}, {"origin", "alarm"}, {"origin", "unless"}, {"advice", "unless"}]
_TAG = r"\s*(?:\[%external_tags%\]:?|[^\w\n]*(?:%external_tags%|%classifications%)[^\w\n?]*(?=\n\s*\S))"


def without_banners(lines: Sequence[str]) -> list[str]:
    text = _after_banners(_PROOFPOINT.sub("", "\n".join(lines)))
    said, gap, last = text.rstrip().rpartition("\n\n")
    # What "It said:" leads up to is part of what was said.
    is_banner = gap and not said.rstrip().endswith(":") and not _after_banners(last).strip()
    return (said if is_banner else text).split("\n")


def _after_banners(text: str) -> str:
    while end := _banner_end(text[:_LONGEST_BANNER]):
        first, _, rest = (text := text[end:].lstrip()).partition("\n")
        text = rest if RULE.fullmatch(first) else text
    return text


def _banner_end(head: str) -> int:
    if found := _UNFAMILIAR_SENDER.match(head) or pattern(_TAG).match(head):
        return found.end()
    end, kinds = 0, set[str]()
    while (sentence := _SENTENCE.match(head, end)) and (cues := _cues(sentence[0])) is not None:
        if _is_banner(kinds) and (cues == {"alarm"} or sentence[0].count("\n", 0, 3) > 1):
            break  # What follows must prove itself a banner too.
        end, kinds = sentence.end(), kinds | cues
    return end if _is_banner(kinds) else 0


def _is_banner(cues: set[str]) -> bool:
    return any(proof <= cues for proof in _PROOFS)


def _cues(sentence: str) -> set[str] | None:
    """What it has of a banner. None if it could be no part of one."""
    text = " ".join(sentence.split())
    if RULE.fullmatch(text):
        return set()
    if _PERSONAL.search(text):
        return None
    templates = {
        "stock": r"\A\W*%stock_banners%\W*\Z",
        "alarm": r"\A\W*%alarms%(?:\W*\Z| ?[:：!\]*–-])|(?-i:\bEXTERN)",
        "origin": "%from_outside%",
        "unless": "%unless_trusted%",
        "advice": "%banner_advice%",
    }
    return {kind for kind, template in templates.items() if pattern(template).search(text)} or None
