"""The parts of DiscordChatExporter's JSON that Sayback reads."""

from datetime import datetime

from pydantic import Field

from sayback.message import Text
from sayback.sources.chat import Extras, Key, Label, Shape


class Listing(Shape):
    id: Key
    type: str | None = None
    name: Label | None = None
    topic: Text | None = None
    # For a thread, these are of the channel that it is in.
    category_id: Label | None = Field(None, alias="categoryId")
    category: Label | None = None

    @property
    def parent(self) -> str | None:
        """The channel of a thread that has the same readers as that channel."""
        return self.category_id if self.type in ("GuildPublicThread", "GuildNewsThread") else None


class User(Shape):
    id: Key
    name: Label | None = None
    nickname: Label | None = None
    is_bot: bool | None = Field(None, alias="isBot")


class Emoji(Shape):
    id: str | None = None
    name: Key

    @property
    def shown(self) -> str:
        return f":{self.name}:" if self.id else self.name


class Reaction(Shape):
    emoji: Emoji
    users: Extras[User] = Field(default_factory=list)


class Reference(Shape):
    type: str | None = None
    message_id: Label | None = Field(None, alias="messageId")
    channel_id: Label | None = Field(None, alias="channelId")


class Post(Shape):
    id: Key
    type: str | None = None
    timestamp: datetime
    edited: datetime | None = Field(None, alias="timestampEdited")
    content: str | None = None
    author: User
    reactions: Extras[Reaction] = Field(default_factory=list)
    mentions: Extras[User] = Field(default_factory=list)
    reference: Reference | None = None
    forwarded: dict[str, object] | None = Field(None, alias="forwardedMessage")

    @property
    def is_written(self) -> bool:
        """Discord keeps adding kinds of notice. The exporter numbers those that it has no name for."""
        return self.type in (None, "Default", "Reply", "0", "19")

    @property
    def is_forward(self) -> bool:
        return self.forwarded is not None or bool(self.reference and self.reference.type in ("Forward", "1"))
