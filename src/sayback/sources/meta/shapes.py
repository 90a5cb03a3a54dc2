"""The parts of Meta's JSON that Sayback reads. Encrypted chats have other names for the same things."""

import re
import unicodedata
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, Field

from sayback.sources.chat import Extras, Shape

_BEYOND_LATIN_1 = re.compile(r"[^\x00-\xff]")
_CONTROL = re.compile(r"[\x80-\x9f]")


def repair(text: str) -> str:
    """Undo the way that Meta writes each byte of UTF-8 as a character. Sound text comes back as it is."""
    if text.isascii() or _BEYOND_LATIN_1.search(text):
        return text
    try:
        return text.encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        # Nobody types these controls, so with them it is garbled text that was also cut mid-character.
        return text.encode("latin-1").decode("utf-8", "replace") if _CONTROL.search(text) else text


def repaired(value: Any) -> Any:
    if isinstance(value, str):
        return repair(value)
    if isinstance(value, list):
        return [repaired(item) for item in value]
    return {key: repaired(item) for key, item in value.items()} if isinstance(value, dict) else value


def tidy(name: str) -> str:
    """A name is all that identifies a person, so it must not depend on how it was spaced or composed."""
    return " ".join(unicodedata.normalize("NFC", name).split())


Name = Annotated[str, AfterValidator(tidy)]


class Reaction(Shape):
    reaction: str = Field(min_length=1, max_length=100)
    actor: Name
    timestamp: datetime | None = None


class Share(Shape):
    link: str | None = None


class Post(Shape):
    sender: Name | None = Field(None, validation_alias=AliasChoices("sender_name", "senderName"))
    time: datetime = Field(validation_alias=AliasChoices("timestamp_ms", "timestamp"))
    text: str | None = Field(None, validation_alias=AliasChoices("content", "text"))
    is_unsent: bool | None = Field(None, validation_alias=AliasChoices("is_unsent", "isUnsent"))
    type: str | None = None
    share: Share | None = None
    reactions: Extras[Reaction] = Field(default_factory=list)


def post_in(record: Any) -> Post:
    """Only the download of encrypted chats is written in sound UTF-8."""
    return Post.model_validate(
        record if isinstance(record, dict) and "senderName" in record else repaired(record)
    )
