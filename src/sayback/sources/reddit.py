"""Reddit's public dumps: one comment or submission a line, as Pushshift and Arctic Shift write them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.sources.chat import (
    BOT,
    NO_TEXT,
    Key,
    Shape,
    Skip,
    has_bot_name,
    is_converted,
    or_skipped,
    within_limit,
)
from sayback.sources.export import Found, ReadOptions, Skipped
from sayback.sources.files import File
from sayback.sources.json_stream import glance, select
from sayback.sources.jsonl import MAX_LINE, numbered_lines
from sayback.sources.markdown import Markdown, around_code
from sayback.sources.parsing import BadJson, parse_json

ORDER = 35
DESCRIPTION = "Reddit dumps"

_LINES_TO_RECOGNISE = 20
_CLOSED = ("private", "employees_only", "gold_only")
_GONE = "[deleted]"
_REMOVED = re.compile(
    r"\\?\[ ?(?:deleted(?: by user)?|removed(?: by [^\]\n]{1,200})?|unavailable) ?\\?\](?:\(\S+\)\.? ?\])?",
    re.IGNORECASE,
)
# Tools that wipe an account's history first overwrite each comment with nonsense.
_WIPED = re.compile(r"mass deleted and anonymized with|This comment has been overwritten by")
_BOT_FOOTER = re.compile(r"i(?: am|['’]m) a bot, and this action|beep,? (?:boop|bop)\W+i(?: am|['’]m) a bot")
# The dumps escape these three on top of whatever the author typed.
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ENTITY = re.compile("|".join(_ENTITIES))
_QUOTE = re.compile(r" {0,3}>(?!!|[_.]+<|:[()])[> ]*")
_HEADING = re.compile(r"\A#{1,6} +")
_INDENTED_CODE = re.compile(r"(?: {4}|\t)\s*+(?![-*+] |\d+\. )")
_OWN_MARKUP = re.compile(
    r"`[^`]+`|>!(?P<spoiler>.{1,2000}?)!<|(?<!\S)\^++\((?P<small>[^()]*)\)|(?<!\S)\^++(?=[^\W_])"
)
_MARKDOWN = Markdown(entities=True)


def _full_name(parent: Any) -> Any:
    """Some dumps give a parent comment as the number that its base-36 id stands for."""
    if type(parent) is not int or not 0 < parent < 2**64:
        return parent or None
    digits = ""
    while parent:
        parent, digit = divmod(parent, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"t1_{digits}"


def _time_if_any(edited: Any) -> Any:
    """Older records say only whether they were edited."""
    return edited if str(edited).replace(".", "", 1).isdigit() and len(str(edited)) > 8 else None


class _Afterwards(Shape):
    was_deleted_later: bool = False
    removal_type: str | None = None


class _Thing(Shape):
    id: Key
    subreddit: Key
    created_utc: datetime
    author: Annotated[Key | None, BeforeValidator(lambda name: None if name in ("", _GONE) else name)] = None
    subreddit_type: str | None = None
    edited: Annotated[datetime | None, BeforeValidator(_time_if_any)] = None
    afterwards: _Afterwards | None = Field(None, alias="_meta")
    # Of a comment.
    body: str | None = None
    link_id: Key | None = None
    parent_id: Annotated[Key | None, BeforeValidator(_full_name)] = None
    # Of a submission.
    title: str | None = None
    selftext: str | None = None

    @property
    def is_submission(self) -> bool:
        return self.body is None and self.title is not None

    @property
    def words(self) -> str:
        return ((self.selftext if self.is_submission else self.body) or "").strip()

    @property
    def was_deleted(self) -> bool:
        """By its author, which is final. What a moderator removes may be put back."""
        later = self.afterwards or _Afterwards.model_construct()
        return (
            self.words == _GONE
            or self.title == "[deleted by user]"
            or (later.was_deleted_later and later.removal_type in ("deleted", "author"))
        )


@dataclass(frozen=True, slots=True)
class RedditDump:
    files: Sequence[File]
    options: ReadOptions
    format = "Reddit dump"

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        with progress.step("Reading messages", sum(file.size for file in self.files)) as advance:
            for file in self.files:
                if _is_list(file):
                    for number, (_, record) in enumerate(select(file, ["*", "data.*"], advance), start=1):
                        yield or_skipped(self._read, record, f"{file.path}, record {number}")
                else:
                    for number, line in numbered_lines(file, advance):
                        yield self._read_line(line, f"{file.path}, line {number}")

    def _read_line(self, line: bytes, where: str) -> Message | Skipped:
        if len(line) > MAX_LINE:
            return Skipped(f"line longer than {MAX_LINE // 2**20} MB", where)
        try:
            # A few of the monthly dumps pad their lines with NULs.
            return or_skipped(self._read, parse_json(line.strip(b"\0\r\n")), where)
        except BadJson as error:
            return Skipped(str(error), where)

    def _read(self, record: Any) -> Message:
        thing = _Thing.model_validate(record)
        id_ = _with_kind(thing.id, "t3" if thing.is_submission else "t1")
        channel = f"reddit:{thing.subreddit.lower()}"
        if thing.was_deleted:
            return Message(id=id_, channel=channel, text="", time=thing.created_utc, deleted=True)
        text = _text_of(thing)
        if _is_bot(thing.author, text):
            raise Skip(BOT)
        root = _with_kind(thing.link_id, "t3") if thing.link_id else None
        is_top_level = not thing.parent_id or _with_kind(thing.parent_id, "t3") == root
        return Message(
            id=id_,
            channel=channel,
            channel_name=thing.subreddit,
            public=self.options.public or thing.subreddit_type not in _CLOSED or None,
            author=f"reddit:{thing.author.lower()}" if thing.author else None,
            name=thing.author,
            text=text,
            time=thing.created_utc,
            edited=thing.edited,
            reply_to=root if is_top_level else _with_kind(thing.parent_id or "", "t1"),
            thread=root,
        )


def recognise(files: Sequence[File], options: ReadOptions) -> RedditDump | None:
    dumps = [file for file in files if _is_list(file) or _is_lines(file)]
    return RedditDump(dumps, options) if dumps else None


def render(source: str) -> str:
    parts = around_code(_unescaped(source).replace("\r\n", "\n"))
    shown = "".join(part if number % 2 else "\n".join(_lines(part)) for number, part in enumerate(parts))
    return shown.replace("\u200b", "").strip()


def _is_list(file: File) -> bool:
    """The archives' search services give the same records in one JSON list."""
    seen = glance(file)
    return any(
        _is_thing({path.removeprefix(start) for path in seen if path.startswith(start)})
        for start in ("item.", "data.item.")
    )


def _is_thing(keys: Collection[str]) -> bool:
    return all(key in keys for key in ("id", "subreddit", "created_utc")) and (
        "body" in keys or "title" in keys
    )


def _is_lines(file: File) -> bool:
    head = file.head(2**16)
    if b'"subreddit"' not in head and not head.lstrip(b"\xef\xbb\xbf\0\r\n").startswith(b'{"'):
        return False
    for _, line in islice(numbered_lines(file), _LINES_TO_RECOGNISE):
        try:
            fields = parse_json(line.strip(b"\0\r\n"))
        except BadJson:
            continue
        if isinstance(fields, dict) and _is_thing(fields):
            return not is_converted(fields)
    return False


def _with_kind(id_: str, kind: str) -> str:
    """Comments and submissions are numbered separately, so only the prefix keeps their ids apart."""
    return id_ if id_.startswith(("t1_", "t3_")) else f"{kind}_{id_}"


def _text_of(thing: _Thing) -> str:
    title = _unescaped(within_limit(thing.title or "")).strip() if thing.is_submission else ""
    words = within_limit(thing.words)
    is_removed = bool(_REMOVED.fullmatch(words) or _WIPED.search(words))
    parts = ["" if _REMOVED.fullmatch(title) else title, "" if is_removed else render(words)]
    if not any(parts):
        raise Skip("removed comment or post" if is_removed or title else NO_TEXT)
    return "\n\n".join(filter(None, parts))


def _is_bot(author: str | None, text: str) -> bool:
    name = (author or "").lower()
    last_line = text.rpartition("\n")[2].lower()
    return (
        name == "automoderator"
        or name.endswith("-modteam")
        or has_bot_name(author)
        or bool(not last_line.startswith(">") and _BOT_FOOTER.search(last_line))
    )


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], text)


def _lines(text: str) -> Iterator[str]:
    is_quoted, may_be_code = False, True
    for line in text.split("\n"):
        if not line.strip():
            is_quoted, may_be_code = False, True
            yield line
        elif may_be_code and _INDENTED_CODE.match(line):
            yield line
        else:
            # A quotation runs on to the end of its paragraph.
            quote = _QUOTE.match(line)
            is_quoted, may_be_code = is_quoted or bool(quote), False
            words = _HEADING.sub("", line[quote.end() if quote else 0 :])
            yield ("> " if is_quoted else "") + _MARKDOWN.render(_OWN_MARKUP.sub(_shown, words))


def _shown(markup: re.Match[str]) -> str:
    return markup[0] if markup[0].startswith("`") else markup["spoiler"] or markup["small"] or ""
