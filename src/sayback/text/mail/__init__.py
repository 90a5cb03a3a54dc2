"""Reduces a mail's body to its newest text: what this sender wrote this time."""

import re

from sayback.text.mail.history import has_history, own_passages
from sayback.text.mail.signatures import has_footer, without_footers, without_signature

__all__ = ["is_whole_mail", "newest_text"]

# Joiners stay, as emoji and some scripts need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffc]"
)
_ODD_SPACE = re.compile("[\xa0\u2007\u202f]")
_PLACEHOLDER = re.compile(
    r"\[\[(?:alternative HTML version deleted|elided \w+ spam)\]\]|\[(?:cid|image): ?[^\[\]]{0,200}\]"
    r"|\[Non-text portions of this message have been removed\]|\[Quoted text hidden\]|<mailto:[^<>\n]{1,200}>"
    r"|^[ \t]*[<\[]\.{0,3} ?snip(?:ped)? ?\.{0,3}[>\]][ \t]*$"
    r"|^-----BEGIN PGP SIGNED MESSAGE-----\n(?:Hash: .*\n)?",
    re.MULTILINE,
)
_GAP = re.compile(r"\n{3,}")


def newest_text(body: str, *, sender: str = "") -> str:
    """Without quoted or forwarded mail, signatures and footers. `sender` is the name that signs it."""
    passages = (without_signature(without_footers(lines), sender) for lines in own_passages(_lines(body)))
    text = "\n\n".join("\n".join(line.rstrip() for line in lines) for lines in passages)
    return _GAP.sub("\n\n", text).strip()


def is_whole_mail(text: str) -> bool:
    """Whether a mail program has left its marks on a text. A chat message that quotes another has none."""
    if "\n" not in text:
        return False
    lines = _lines(text)
    return has_history(lines) or has_footer(lines)


def _lines(body: str) -> list[str]:
    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", body.replace("\r\n", "\n")))
    return _PLACEHOLDER.sub("", text).splitlines()
