"""Tells what a person typed from what WhatsApp wrote in their name."""

import re
import tomllib
import unicodedata
from collections import Counter
from datetime import date
from enum import Enum
from functools import cache
from importlib.resources import files

from sayback.sources.dates import without_marks
from sayback.sources.skipping import BOT, FORWARD, NO_TEXT
from sayback.sources.whatsapp.lines import Entry, Layout, name_of

# An iPhone puts this before all of its own words, in any language.
_MARK = "\u200e"
_MARKS = (_MARK, "\u200f")
# Text in angle brackets that recurs this often is a placeholder, in whatever language.
_RECURRING = 3
_SHORT = 300

_BRACKETED = re.compile(r"<(?P<words>[^<>\n]{2,280})>")
_LAST_BRACKETS = re.compile(rf"(?P<mark>{_MARK}?)\u200f?{_BRACKETED.pattern}[\u200e\u200f]?$")
_LAST_MARKED = re.compile(rf"(?<=\s)[{_MARK}\u200f](?P<words>[^{_MARK}\u200f\n]{{3,40}})$")
_ATTACHED = re.compile(r"(?P<name>.{1,255}\.\w{2,5}) ?\((?P<words>[^()]{2,40})\)")
_CAMERA_NAME = re.compile(r"(?:[A-Z]{3}-|-[A-Z]{3,7}-)(20[0-9]{2})-?([0-9]{2})-?([0-9]{2})-(?:WA)?[0-9]{2}")
_DOCUMENT = re.compile(r"[^\n]{1,255}(?:\.\w{2,5}| • \d{1,5} \w{1,15})")
_FILE_NAME = re.compile(r"[^\n/]{1,255}\.(?:pdf|docx?|xlsx?|pptx?|csv|txt|zip)")
_LOCATION = re.compile(
    r"(?:[^\n:]{1,40}: |[^\n]{1,200}: -?[\d.]+, -?[\d.]+ - )?https://maps\.google\.com/\?q=-?[\d.]+,-?[\d.]+"
)
# The desktop app's own forms. It puts a caption on the same line as its file.
_DESKTOP_FORWARD = re.compile(r"\[(?P<words>[^\[\]]{4,40})\] ")
_DESKTOP_FILE = re.compile(r"<(?P<omitted>[^<>\n]{2,60})>|[^\n]{1,255}? \((?P<attached>[^()\n]{2,40})\)")
_DESKTOP_CARD = re.compile(r"\w+: [^\n]+(?:\n {4}- [^\n]+){2,}|\w+: BEGIN:VCARD\n.*", re.DOTALL)
# A pasted phone number, link or address can bring a mark with it.
_PASTED = re.compile(r"[+(]{0,2}\d(?:[\s()./\u2011-]{0,3}\d){6,}|(?P<link>https?://|www\.|\S+@\S+\.\w)")
_ABOUT_A_NUMBER = re.compile(r"\s(?:joined|left|added|removed|changed|created|requested|turned|was|pinned)\b")
_POLL_OPTION = re.compile(r"[^\s:]{1,15} ?[:：].*[(（]\D{0,15}\d{1,5}\D{0,15}[)）]")
_EVENT = re.compile(r"EVENT: .*\n(?:Event )?(?:Start time|Description|Cancelled)", re.IGNORECASE)


class Placeholder(Enum):
    MEDIA = NO_TEXT
    BOT = BOT
    FORWARD = FORWARD
    DELETED = "deleted message"
    NOTICE = "notice from WhatsApp"
    POLL = "poll, event or location"


class Placeholders:
    """Sees a whole chat first, to learn its language's placeholders from their form."""

    def __init__(self, layout: Layout) -> None:
        self._is_ios = layout.is_ios
        self._is_desktop = layout.is_desktop
        self._has_marks = False
        # An iPhone puts the chat's own name before most notices.
        self._chat_name: str | None = None
        self._typists: set[str | None] = set()
        self._bracketed: Counter[str] = Counter()
        self._attached = set(_wording()["attached"])

    def see(self, entry: Entry) -> None:
        self._has_marks |= self._is_ios and entry.body.startswith(_MARK)
        if not entry.body.startswith(_MARKS):
            self._typists.add(entry.author)
        elif entry.number == 1 and not _PASTED.match(without_marks(entry.body)):
            self._chat_name = entry.author
        line = _first_line(entry.body)
        if found := _BRACKETED.fullmatch(line):
            self._bracketed[found["words"]] += " " in found["words"] or not found["words"].isascii()
        elif (found := _ATTACHED.fullmatch(line)) and (
            _CAMERA_NAME.match(found["name"]) or (entry.body.startswith(_MARK) and not self._is_ios)
        ):
            self._attached.add(_key(found["words"]))

    def typed_in(self, entry: Entry) -> str | Placeholder:
        if entry.author is None:
            return Placeholder.NOTICE
        if entry.author == "Meta AI":
            return Placeholder.BOT
        if self._is_desktop and (found := self._on_desktop(entry.body)):
            return found
        body = self._without_endings(entry)
        text = without_marks(body).strip()
        # Where WhatsApp marks its own words, the same words without a mark were typed.
        key = _key(text) if len(text) < _SHORT and (not self._has_marks or body.startswith(_MARKS)) else ""
        # Its sentences start with a capital, which a person who imitates one often leaves out.
        sentence = "" if text[:1].islower() else key
        if sentence in _wording()["deleted"] or _is_deleted_by_admin(sentence):
            return Placeholder.DELETED
        if _is_poll(text) or _LOCATION.fullmatch(text) or _EVENT.match(text):
            return Placeholder.POLL
        if not text or (self._is_ios and key in _wording()["omitted"]):
            return Placeholder.MEDIA
        if (caption := self._caption(text)) is not None:
            return caption or Placeholder.MEDIA
        if self._is_ios and body.startswith(_MARK) and not self._is_pasted(entry, text):
            return Placeholder.MEDIA if entry.heading.startswith(_MARK) else Placeholder.NOTICE
        if key in _wording()["live_location"]:
            return Placeholder.POLL
        is_notice = sentence in _wording()["notices"] or (key and text == "null")
        return Placeholder.NOTICE if is_notice or (self._is_ios and is_encryption_notice(entry)) else text

    def _is_pasted(self, entry: Entry, text: str) -> bool:
        """Whether the mark came with the text. A notice about a stranger starts with their number too."""
        if entry.heading.startswith(_MARK):
            return False
        if text.startswith("@") or not any(map(str.isalpha, text)):
            return True
        found = _PASTED.match(text)
        if not found or found["link"]:
            return bool(found)
        is_about_author = f" {entry.author} " in f" {name_of(text)} "
        could_be_chat = entry.author == self._chat_name or _ABOUT_A_NUMBER.match(text, found.end())
        return not is_about_author and (entry.author in self._typists or not could_be_chat)

    def _on_desktop(self, body: str) -> str | Placeholder | None:
        if (found := _DESKTOP_FORWARD.match(body)) and _has(found["words"], "forwarded"):
            return Placeholder.FORWARD
        if _DESKTOP_CARD.fullmatch(body):
            return Placeholder.POLL
        if not (found := _DESKTOP_FILE.match(body)):
            return None
        words = _key(found["omitted"] or found["attached"])
        if words in self._attached or _has(found["omitted"] or "", "media") or words in _wording()["omitted"]:
            caption = body[found.end() :].strip()
            return caption if caption and not _FILE_NAME.fullmatch(caption) else Placeholder.MEDIA
        return None

    def _without_endings(self, entry: Entry) -> str:
        """Takes off "<This message was edited>", and what an iPhone puts after a caption."""
        body = entry.body
        if edited := edit_mark(body):
            body = body[: edited.start()].rstrip()
        if not self._is_ios:
            return body
        found = _last_brackets(body)
        if not (found and (found["mark"] or _has(found["words"], "media"))):
            found = _LAST_MARKED.search(body, max(0, len(body) - _SHORT))
            if not (
                found and (entry.heading.startswith(_MARK) or _key(found["words"]) in _wording()["omitted"])
            ):
                return body
        caption = body[: found.start()].rstrip()
        is_document = _DOCUMENT.fullmatch(without_marks(caption)) and "://" not in caption
        return "" if is_document and (entry.heading.startswith(_MARK) or " • " in caption) else caption

    def _caption(self, text: str) -> str | None:
        """What follows, if the first line stands for a file."""
        line, _, rest = text.partition("\n")
        if found := _BRACKETED.fullmatch(line):
            is_known = _is_stock(found["words"], "media")
            if is_known or self._bracketed[found["words"]] >= _RECURRING:
                return rest.strip()
        elif (found := _ATTACHED.fullmatch(line)) and _key(found["words"]) in self._attached:
            name, _, caption = rest.strip().partition("\n")
            is_name = name in (found["name"], found["name"].rpartition(".")[0]) or (
                found["name"].startswith("DOC-") and _DOCUMENT.fullmatch(name)
            )
            return (caption if is_name else rest).strip()
        return None


def edit_mark(body: str) -> re.Match[str] | None:
    found = _last_brackets(body)
    return found if found and _is_stock(found["words"], "edited") and ":" not in found["words"] else None


def _last_brackets(body: str) -> re.Match[str] | None:
    return _LAST_BRACKETS.search(body, max(0, len(body) - _SHORT)) if ">" in body[-2:] else None


def is_encryption_notice(entry: Entry) -> bool:
    return (
        entry.number == 1
        and _has(entry.body[:_SHORT], "encrypted")
        and (entry.body.startswith(_MARKS) or entry.size > 100)
    )


def day_of_attachment(entry: Entry) -> date | None:
    """WhatsApp names photos and recordings after their day, with the year first."""
    found = _CAMERA_NAME.search(entry.lines[0], 0, _SHORT)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def attachment_names(entry: Entry) -> list[str]:
    if found := _ATTACHED.fullmatch(_first_line(entry.body)):
        return [found["name"]]
    return [
        words.partition(":")[2].strip() for words in _BRACKETED.findall(without_marks(entry.body[-_SHORT:]))
    ]


def _is_poll(text: str) -> bool:
    title, *lines = text.split("\n")
    if not title.endswith((":", "：")) or " " in title[:-2] or title != title.upper():
        return False
    return len(lines) > 2 and all(len(line) < _SHORT and _POLL_OPTION.fullmatch(line) for line in lines[-2:])


def _is_deleted_by_admin(key: str) -> bool:
    """The wording has * for the admin's name."""
    forms = (phrase.partition("*") for phrase in _wording()["deleted_by_admin"])
    return (
        bool(key)
        and key[-1] not in "?!"
        and any(key.startswith(start) and key.endswith(end) for start, _, end in forms)
    )


def _is_stock(words: str, kind: str) -> bool:
    """A person's joke in angle brackets starts in lower case, and few of WhatsApp's own do."""
    if kind == "media" and _key(words) in _wording()["omitted"] | _wording()["no_media"]:
        return True
    return (not words[0].islower() or ":" in words or " omitted" in words) and _has(words, kind)


def _first_line(body: str) -> str:
    return without_marks(body[:_SHORT].partition("\n")[0])


def _key(words: str) -> str:
    return " ".join(unicodedata.normalize("NFC", words).casefold().replace("’", "'").split()).rstrip(".。।۔")


def _has(words: str, kind: str) -> bool:
    """In Latin script the part must start a word, or "promise" would pass for "omis"."""
    key = f" {_key(words)}"
    return any((f" {part}" if part.isascii() else part) in key for part in _wording()[kind])


@cache
def _wording() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(files(__package__).joinpath("wording.toml").read_text(encoding="utf-8"))
    return {kind: frozenset(map(_key, phrases)) for kind, phrases in lists.items()}
