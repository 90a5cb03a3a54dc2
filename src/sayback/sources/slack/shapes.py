"""The parts of Slack's JSON that Sayback reads."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from sayback.message import Id, Name
from sayback.sources.files import File, Unreadable
from sayback.sources.parsing import BadJson, parse_json

# Seconds since 1970. A message's timestamp is also its id.
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{1,10}(\.[0-9]{1,9})?$")]


class Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class Profile(Shape):
    name: Name | None = None
    display_name: Name | None = None
    real_name: Name | None = None
    team: str | None = None
    is_restricted: bool | None = None
    is_ultra_restricted: bool | None = None


class Enterprise(Shape):
    enterprise_id: str | None = None


class User(Shape):
    id: Id
    name: Name | None = None
    real_name: Name | None = None
    profile: Profile | None = None
    tz: Name | None = None
    team_id: str | None = None
    enterprise_user: Enterprise | None = None
    updated: float | None = None
    is_bot: bool | None = None
    is_app_user: bool | None = None
    is_restricted: bool | None = None
    is_ultra_restricted: bool | None = None
    is_stranger: bool | None = None

    @property
    def names(self) -> list[str]:
        """Display name, real name and handle, as far as they are set and differ."""
        profile = self.profile or Profile()
        names = (profile.display_name, profile.real_name, self.real_name, self.name)
        return list(dict.fromkeys(name.strip() for name in names if name and name.strip()))

    @property
    def organisation(self) -> str | None:
        return (self.enterprise_user and self.enterprise_user.enterprise_id) or self.team_id


class Topic(Shape):
    value: Annotated[str, Field(max_length=10_000)] | None = None


class Listing(Shape):
    id: Id
    name: Name | None = None
    previous_names: list[Name] | None = None
    members: list[Id] | None = None
    topic: Topic | None = None
    purpose: Topic | None = None
    is_archived: bool | None = None
    is_private: bool | None = None
    is_im: bool | None = None
    is_mpim: bool | None = None


class Reaction(Shape):
    name: str
    users: list[str] | None = None


class Edited(Shape):
    ts: Timestamp | None = None


class Comment(Shape):
    user: Id | None = None
    comment: str | None = None


class Post(Shape):
    """Anything in a day file: a message, a notice, or a record of an edit or a deletion."""

    ts: Timestamp
    subtype: str | None = None
    user: Id | None = None
    user_profile: Profile | None = None
    user_team: str | None = None
    bot_id: str | None = None
    text: str | None = None
    blocks: Any = None
    thread_ts: str | None = None
    edited: Edited | None = None
    reactions: list[Reaction] | None = None
    comment: Comment | None = None
    # How an edit or a deletion names its message. Exports use the first, and the API the others.
    original_ts: Timestamp | None = None
    deleted_ts: Timestamp | None = None
    message: "Post | None" = None

    @property
    def edited_at(self) -> float:
        return float(self.edited.ts or 0) if self.edited else 0


def moment(seconds: str | float) -> datetime:
    return datetime.fromtimestamp(float(seconds), UTC)


def content_of(file: File, *, limit: int) -> str:
    if file.size > limit:
        raise BadJson(f"larger than {limit // 2**20} MB")
    try:
        with file.text(errors="backslashreplace") as text:
            return text.read(limit)
    except Unreadable as error:
        raise BadJson("damaged or unreadable") from error


def items_in(content: str) -> list[Any]:
    items = parse_json(content)
    if not isinstance(items, list):
        raise BadJson("not a JSON list")
    return items
