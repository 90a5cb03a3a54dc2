"""Tells a sender's own lines from the older mail that they quote or forward."""

import re
from collections.abc import Sequence
from itertools import islice

from sayback.text.mail.phrases import ADDRESS, LONGEST_LINE, RULE, pattern

_WRAPPED_LINES = 4
_HEADER_LINES = 30
_NOTE_LINES = 2
_GREETING = 20
# A line this long may have been broken by a mail program. A shorter one was ended by its writer.
_FULL_LINE = 45
_WRAP_COLUMN = 70

# Not ">50 boxes", ">= 3" or ">_<".
_QUOTED = re.compile(r"[ \t]{0,8}>(?![=\d]|[_.:]\S{1,2}$)")
# An assignment or a call at the console of R or Python.
_PROMPT = re.compile(r"[ \t]{0,8}(?:>|>>>) [\w.:$]{1,60}(?:\(| ?<-| = )")
# Emacs puts the quoted person's initials first, indented.
_CITED = re.compile(r"[ \t]{2,8}[A-Z]\w{1,11}>(?: |$)")
# GroupWise's attribution, which is followed by unmarked text.
_ARROWS = re.compile(r">>> .{5,300}\d:\d\d.{0,200} >>>\s*")
_CLOCK = re.compile(r"(?<!\d)\d\d?(?::\d\d|[.h]\d\d(?![.\d])| h \d\d|[时時]\d)")
_DATE = (
    r"(?<!\d)(?:(?:19|20)\d\d(?!\d)|\d\d?[./-]\d\d?[./-]\d\d|\d\d?\.? %months%)"
    r"|\b%months%\w{0,6}\.? \d\d?(?!\d)"
)
_WROTE = r"(?<!\w)%wrote%(?!\w)|%wrote_unspaced%"
_OPENING = r"[\W_]*+(?:%on%(?!\w)|\d|\w{2,12}\.?,? \d)"
_GLUED = (
    r"(?<=[.!?)])\s*(?=(?-i:On|Am|Le|El|Em|Op|Il) [^.!?]{0,14}\d)"
    r"|(?<=[^\s>*_=-])\s*(?=(?-i:On) (?:\w{3,9}, )?(?:%months%\w{0,6} \d|\d\d? %months%|\d\d?/\d))"
)
# "Mara Voss wrote:" and "Quoting Mara Voss:", but not "As the landlord wrote:".
_NAME = r"(?!(?:I|He|She|We|They|You|As|It|The) )(?-i:[^\Wa-z])\S*(?: (?-i:[^\sa-z]\S*|de|van|von|der|la))*"
_BARE_ATTRIBUTION = rf"[\W_]*(?:{_NAME} (?:a )?%wrote%|(?:quoting|zitat von|citando) .*) ?:"
_ADDRESS_WROTE = rf"{_NAME} ?<.{{3,200}}> (?:a )?%wrote% ?:"
_OWN_REPORT = r"\b(?-i:I|we|you|he|she|they) (?:wrote|said)|\b(?:wrote|said) (?:to|that|this|the|about)\b"
_SEPARATOR = r"[-_=*—]{2}[-_=*—\s]*+%separators%\s*[-_=*—]{2}.*|%separators% ?[:：]"
_TITLE = re.compile(r"-{2,} ?[\w&][\w '’&;]{1,40} ?-{2,}")
# NetEase sets the headers out as a table.
_LABEL = (
    r"[\s*|]*+(?:(?P<from>%from%)|(?P<sent>%sent%)|(?P<date>%date%)|(?P<to>%to%)|(?P<subject>%subject%))"
    r"[\s*?]{0,3}[:：|]"
)
_ANY_LABEL = re.compile(r"[\s*|]*+\w[\w -]{0,24}[\s*]{0,3}[:：|]")
_NAMED_ADDRESS = re.compile(r"\w\W{0,3}(?:<|\[mailto:)[^<>]{1,200}@")
_SCRUBBED = re.compile(r"-+ next part -+|An? [\w -]{1,60} was scrubbed\.\.\.|-----BEGIN PGP SIGNATURE-----")


def own_passages(lines: Sequence[str], *, is_reply: bool) -> list[list[str]]:
    """The runs of lines between quotations, up to where the older mail follows unmarked."""
    quoted = _quotations(lines)
    if not is_reply and any(map(_PROMPT.match, lines)) and not has_history(lines):
        quoted = [False] * len(lines)
    passages: list[list[str]] = [[]]
    at = 0
    while at < len(lines) and not (_SCRUBBED.fullmatch(lines[at].strip()) or _ARROWS.fullmatch(lines[at])):
        heading = None if quoted[at] else _heading(lines, quoted, at)
        span = heading or (None if quoted[at] else _attribution(lines, quoted, at))
        if span:
            del passages[-1][max(len(passages[-1]) - (at - span.start), 0) :]
            passages[-1].append("" if heading else _said_before(lines[span.start]))
            # A sender may start to write between the attribution and its quotation.
            has_begun = len(passages) > 1 or len("".join(passages[0])) > _GREETING
            reach = 0 if heading else _NOTE_LINES if has_begun else _HEADER_LINES
            if not _is_quoted_within(lines, quoted, span.stop, reach):
                break
        if not span and not quoted[at]:
            passages[-1].append(lines[at])
        elif passages[-1]:
            passages.append([])
        at = span.stop if span else at + 1
    return passages


def _is_quoted_within(lines: Sequence[str], quoted: Sequence[bool], start: int, reach: int) -> bool:
    """Whether a quotation comes after at most `reach` lines of text, and before any other attribution."""
    for at in islice((at for at in range(start, len(lines)) if lines[at].strip()), reach + 1):
        if quoted[at] or _heading(lines, quoted, at) or _attribution(lines, quoted, at):
            return quoted[at]
    return False


def has_history(lines: Sequence[str]) -> bool:
    """Whether a line introduces an older mail in a way that only a mail program would."""
    unquoted = [False] * len(lines)
    return any(_heading(lines, unquoted, at) or _attribution(lines, unquoted, at) for at in range(len(lines)))


def header_lines(lines: Sequence[str], start: int) -> int:
    """How many lines a block of From, Date, To and Subject takes, if one begins at `start`."""
    first = lines[start][:LONGEST_LINE]
    if not _ANY_LABEL.match(first) or not (pattern(_LABEL).match(first) or _NAMED_ADDRESS.search(first)):
        return 0
    values: dict[str | None, str] = {}
    labelled: list[int] = []
    for at in range(start, min(start + _HEADER_LINES, len(lines))):
        line = lines[at][:LONGEST_LINE]
        known = pattern(_LABEL).match(line)
        if known or _ANY_LABEL.match(line):
            is_body = "subject" in values and not lines[at - 1].strip() and not known
            if is_body or (labelled and line == lines[labelled[-1]]):
                break
            values.setdefault(known.lastgroup if known else None, line)
            labelled.append(at)
        elif at - labelled[-1] > (1 if not lines[at - 1].strip() else 5):
            break  # Long lists of recipients are wrapped, and some programs space the lines out.
    has_address = bool(ADDRESS.search(values.get("from", "")))
    if "from" in values and pattern(_LABEL).match(first):
        # An itinerary has From, To and Date too, and a memo From, To and Subject.
        signs = has_address + ("date" in values or "sent" in values) + ("subject" in values)
        when = values.get("date", "") if list(values)[:3] == ["from", "date", "to"] else ""
        is_header = signs >= 2 or _is_moment(values.get("sent", when))
    else:  # In a language that is not listed, its shape gives it away.
        is_header = (
            len(labelled) >= 4
            and bool(_NAMED_ADDRESS.search(first))
            and _is_moment(lines[labelled[1]][:LONGEST_LINE])
        )
    return labelled[-1] + 1 - start if is_header else 0


def _quotations(lines: Sequence[str]) -> list[bool]:
    quoted = [bool(_QUOTED.match(line) or _CITED.match(line)) for line in lines]
    above, uses_bars = "", False
    for at, line in enumerate(lines):
        before, after = at > 0 and quoted[at - 1], at + 1 < len(lines) and quoted[at + 1]
        if line.startswith(">"):
            quoted[at] |= before or after
        elif line.startswith("|"):  # Or it is a table.
            uses_bars = quoted[at] = uses_bars or bool(pattern(r"%wrote% ?:\s*$").search(above[-20:]))
        elif before and after and line.strip():
            quoted[at] |= _is_overflow(lines[at - 1].rstrip(), line)
        above = line if line.strip() else above
    return quoted


def _is_overflow(quotation: str, line: str) -> bool:
    """Whether `line` is the end of a quoted line that was wrapped without its mark."""
    is_full = len(quotation) + len(line.split()[0]) >= _WRAP_COLUMN and len(quotation) <= _WRAP_COLUMN + 10
    return is_full and not quotation.endswith((".", "?", "!", ":")) and not line[0].isupper()


def _quotation_follows(lines: Sequence[str], quoted: Sequence[bool], start: int) -> bool:
    return next((quoted[at] for at in range(start, len(lines)) if quoted[at] or lines[at].strip()), False)


def _heading(lines: Sequence[str], quoted: Sequence[bool], at: int) -> range | None:
    """ "--- Original Message ---", a block of headers, or the one above the other."""
    line = lines[at].strip()
    if len(line) > LONGEST_LINE or not (":" in line or "：" in line or line[:1] == "|" or RULE.match(line)):
        return None
    is_known = pattern(_SEPARATOR).fullmatch(line)
    if is_known or _TITLE.fullmatch(line):
        below = next((n for n in range(at + 1, min(at + 4, len(lines))) if lines[n].strip()), at)
        count = 0 if quoted[below] else header_lines(lines, below)
        if not is_known and not count:
            return None
        count = count or bool(not quoted[below] and pattern(_LABEL).match(lines[below][:LONGEST_LINE]))
        return range(at, below + count if count else at + 1)
    count = header_lines(lines, at)
    return range(at, at + count) if count else None


def _attribution(lines: Sequence[str], quoted: Sequence[bool], end: int) -> range | None:
    """The lines of an "On DATE, NAME wrote:" that ends at `end`."""
    last = lines[end].strip().rstrip("*")
    if not last or len(last) > LONGEST_LINE:
        return None
    introduces = _quotation_follows(lines, quoted, end + 1)
    has_colon = last.endswith((":", "：", "--"))
    if not has_colon and not (introduces and last.endswith((">", "wrote", "..."))):
        return None
    joined = ""
    for start in range(end, max(end - _WRAPPED_LINES, -1), -1):
        line = lines[start].strip()
        if quoted[start] or not line or len(line) > LONGEST_LINE:
            break
        joined = f"{line} {joined}".strip()
        is_opening = pattern(_OPENING).match(joined) is not None
        if start < end and len(line) < _FULL_LINE and not is_opening and not _NAMED_ADDRESS.search(line):
            continue
        if _attributes(joined, is_opening=is_opening, introduces=introduces):
            return range(start - _is_broken_opening(lines, quoted, start, is_opening), end + 1)
    if not introduces or not has_colon:
        return range(end, end + 1) if pattern(_ADDRESS_WROTE).fullmatch(last) else None
    if pattern(_WROTE).search(last) and (ADDRESS.search(last) or pattern(_BARE_ATTRIBUTION).fullmatch(last)):
        return range(end, end + 1)
    if end and not quoted[end - 1] and pattern(r"(?:a )?%wrote% ?:").fullmatch(last):
        return range(end - bool(ADDRESS.search(lines[end - 1][:LONGEST_LINE])), end + 1)
    return None


def _attributes(text: str, *, is_opening: bool, introduces: bool) -> bool:
    """People also write "On 3 May the landlord wrote:", so it takes more where no quotation follows."""
    if not pattern(_DATE).search(text):
        return False
    wrote, address, clock = (bool(each.search(text)) for each in (pattern(_WROTE), ADDRESS, _CLOCK))
    if introduces:
        return wrote or (address and (clock or is_opening)) or (clock and text[0].isdigit())
    if address:
        return (wrote and not pattern(_OWN_REPORT).search(text)) or (clock and text.endswith((">:", ">：")))
    return wrote and clock and is_opening and not pattern(_OWN_REPORT).search(text)


def _is_broken_opening(lines: Sequence[str], quoted: Sequence[bool], start: int, is_opening: bool) -> bool:
    """Whether the line above holds the attribution's first words, as in "On Thu, Mar 14,"."""
    above = lines[start - 1].strip() if start and not quoted[start - 1] else ""
    if not above or (is_opening and not lines[start].lstrip()[0].isdigit()):
        return False
    if len(above) <= LONGEST_LINE and _NAMED_ADDRESS.search(above) and pattern(_WROTE).search(above):
        return True
    return pattern(r"%on%(?: (?:\w{2,10}[.,]{0,2} ){0,3}\d.{0,40}(?<![.!?]))?").fullmatch(above) is not None


def _is_moment(text: str) -> bool:
    return bool(pattern(_DATE).search(text) and _CLOCK.search(text))


def _said_before(line: str) -> str:
    """Some phones start the attribution on the sender's last line."""
    said, *attribution = pattern(_GLUED).split(line[:LONGEST_LINE], maxsplit=1)
    return said if attribution and not _ANY_LABEL.fullmatch(said.partition(" ")[0]) else ""
