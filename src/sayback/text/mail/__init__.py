"""Reduces a mail's body to its newest text: what this sender wrote this time."""

import re

from sayback.text.mail.history import has_history, own_passages
from sayback.text.mail.phrases import ADDRESS, LONGEST_LINE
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
# Wrapping can leave an address's closing bracket where a quotation's mark would be.
_CLOSING_BRACKET = re.compile(r"> ?(?:(?:a |ha )?\w{4,12} ?)?: *")
# Some phones and webmail lose the line breaks around these.
_RUN_ON = re.compile(r"(.{0,2000}> wrote:) +(\S.*)|(.{0,2000}?)(-{4,9} ?Original [Mm]essage ?-{4,9})(.*)")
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
    lines: list[str] = []
    for line in _PLACEHOLDER.sub("", text).splitlines():
        may_run_on = ("wrote: " in line or "essage" in line) and not line.lstrip().startswith(">")
        if lines and _CLOSING_BRACKET.fullmatch(line) and _ends_in_open_address(lines[-1]):
            lines[-1] += line
        elif may_run_on and (pieces := _RUN_ON.fullmatch(line)):
            lines += filter(None, pieces.groups())
        else:
            lines.append(line)
    return lines


def _ends_in_open_address(line: str) -> bool:
    tail = line[-LONGEST_LINE:].rpartition("<")[2]
    return ">" not in tail and ADDRESS.search(tail) is not None
