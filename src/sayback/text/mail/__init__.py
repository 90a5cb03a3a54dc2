"""Reduces a mail's body to its newest text: what this sender wrote this time."""

import re

from sayback.text.mail.banners import without_banners
from sayback.text.mail.history import has_history, header_lines, own_passages
from sayback.text.mail.phrases import ADDRESS, LONGEST_LINE, pattern
from sayback.text.mail.signatures import has_footer, without_ending

__all__ = ["is_whole_mail", "newest_text", "without_own_headers"]

# Joiners stay, as emoji and some scripts need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffc]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
_ODD_SPACE = re.compile("[\xa0\u2007\u202f]")
_PLACEHOLDER = re.compile(
    r"\[\[(?:alternative HTML version deleted|elided \w+ spam)\]\]|\[(?:cid|image): ?[^\[\]]{0,200}\]"
    r"|\[Non-text portions of this message have been removed\]|\[Quoted text hidden\]|<mailto:[^<>\n]{1,200}>"
    r"|^[ \t]*[<\[]\.{0,3} ?(?i:snip(?:ped)?) ?\.{0,3}[>\]][ \t]*$"
    r"|^-----BEGIN PGP SIGNED MESSAGE-----\n(?:Hash: .*\n)?",
    re.MULTILINE,
)
# Wrapping can leave an address's closing bracket where a quotation's mark would be.
_CLOSING_BRACKET = re.compile(r"> ?(?:(?:a |ha )?\w{4,12} ?)?: *")
# Some phones and webmail lose the line breaks around these.
_RUN_ON = (
    r"(.{0,2000}?\d[:.]\d\d.{0,200}"
    r"(?:[>)] ?(?:a |het volgende )?%wrote% ?|%wrote% [^<>]{1,80}<[^<>]{3,200}>):)"
    r" +(\S.*)|(.{0,2000}> wrote:) +(\S.*)|(.{0,20000}?)((?<!-)-{4,20} ?%separators% ?-{4,20})(.*)"
)
_MAY_RUN_ON = re.compile(r"----|@.{0,200}[>)].{0,30}: +\S|> wrote: ")
# Most chat has none of this, and is spared the closer look.
_HINT = re.compile(
    r"[:：]\s*\n\s*>|\d[:.h]\d\d|\n\W{0,3}\w[\w ]{0,15}[:：]|--|\n(?:Sent|Get|Von|Env|Inv|Ver)"
)
_GAP = re.compile(r"\n{3,}")


def newest_text(body: str, *, sender: str = "", is_reply: bool = True) -> str:
    """Without older mail, banners, signatures and footers. `sender` is the name that signs it."""
    said: list[str] = []
    for passage in map(without_banners, own_passages(_lines(body), is_reply=is_reply)):
        if any(map(str.strip, passage)) and (lines := without_ending(passage, sender, is_first=not said)):
            said.append("\n".join(line.rstrip() for line in lines))
    return _GAP.sub("\n\n", "\n\n".join(said)).strip()


def is_whole_mail(text: str) -> bool:
    """Whether a mail program has left its marks on a text. A chat message that quotes another has none."""
    if not _HINT.search(text):
        return False
    lines = _lines(text)
    return has_history(lines) or has_footer(lines)


def without_own_headers(text: str) -> str:
    """A mail that is copied from the screen may start with its own From, Date and Subject."""
    lines = text.strip().splitlines() or [""]
    count = header_lines(lines, 0)
    return "\n".join(lines[count:]) if count else text


def _lines(body: str) -> list[str]:
    text = _COLOUR_CODE.sub("", body.replace("\r\n", "\n"))
    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    lines: list[str] = []
    for line in _PLACEHOLDER.sub("", text).splitlines():
        may_run_on = _MAY_RUN_ON.search(line) and not line.lstrip().startswith(">")
        if lines and _CLOSING_BRACKET.fullmatch(line) and _ends_in_open_address(lines[-1]):
            lines[-1] += line
        elif may_run_on and (pieces := pattern(_RUN_ON).fullmatch(line)):
            lines += filter(None, pieces.groups())
        else:
            lines.append(line)
    return lines


def _ends_in_open_address(line: str) -> bool:
    tail = line[-LONGEST_LINE:].rpartition("<")[2]
    return ">" not in tail and ADDRESS.search(tail) is not None
