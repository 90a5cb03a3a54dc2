"""What a subject says once "Re:", "Fwd:" and a list's tag are set aside."""

import re

_RE = "re|aw|antw|sv|vs|res|r|rif|odp|ynt|vá|отв|απ|回复|回覆|答复|返信|회신|답장"
_FORWARD = "fwd?|wg|tr|rv|enc|vb|doorst|转发|轉寄|転送|전달"
_COUNT_AND_COLON = r"(?:\[\d+\]|\(\d+\))? ?[:：]"
_TAG = r"\[[^\[\]]{1,40}\]"
_PREFIXES = re.compile(rf"(?:\s*(?:(?:{_RE}|{_FORWARD}){_COUNT_AND_COLON}|{_TAG}))*", re.IGNORECASE)
_REPLY = re.compile(rf"(?:\s*{_TAG})*\s*(?:{_RE}){_COUNT_AND_COLON}", re.IGNORECASE)


def bare_subject(subject: str) -> str:
    return " ".join(_PREFIXES.sub("", subject, count=1).split())


def is_reply_subject(subject: str) -> bool:
    return _REPLY.match(subject) is not None
