"""Reads what Slack's Web API and events say by the export's own rules, so that the two agree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sayback.events import Channel, Person
from sayback.message import Message
from sayback.sources.slack.messages import outcome_of, reactions_of, read_post
from sayback.sources.slack.shapes import Listing, Post, Reaction, User, moment
from sayback.sources.slack.workspace import Conversation, Workspace


class SlackWorkspace(Workspace):
    """Turns the objects of the workspace `team` into records. What is added later replaces the earlier."""

    def __init__(self, team: str) -> None:
        super().__init__()
        self._team = team
        self._insiders: set[str] = set()
        self._outsiders: set[str] = set()

    def add_user(self, found: Mapping[str, Any]) -> Person | None:
        """None for a bot. Someone given by id alone is a guest."""
        user = User.model_validate(found)
        teams = {user.team_id, *((found.get("enterprise_user") or {}).get("teams") or ())} - {None}
        is_ours = self._team in teams and not user.is_stranger
        is_full_member = is_ours and not (user.is_restricted or user.is_ultra_restricted)
        self._add_user(user)
        (self._guests.discard if is_full_member else self._guests.add)(user.id)
        (self._insiders.add if is_full_member else self._insiders.discard)(user.id)
        (self._outsiders.add if user.is_stranger or (teams and not is_ours) else self._outsiders.discard)(
            user.id
        )
        return None if self.is_bot(user.id) else replace(self.person(user), as_of=None)

    def is_guest(self, user: str) -> bool:
        return user not in self._insiders

    def is_outsider(self, user: str) -> bool:
        """Whether they are known to belong to another workspace."""
        return user in self._outsiders

    def add_channel(self, info: Mapping[str, Any], members: Sequence[str] | None) -> Channel:
        listing = Listing.model_validate({**info, "members": members})
        conversation = Conversation(
            listing=listing, public=listing.is_private is False, readers=set(members or ())
        )
        self._conversations[listing.id] = conversation
        return replace(self.channel(conversation), as_of=None)

    def drop_channel(self, channel: str) -> None:
        """Its name is no longer public."""
        if conversation := self._conversations.get(channel):
            conversation.public = False

    def read(self, channel: str, found: Mapping[str, Any]) -> Message | None:
        """What a post, an edit or a deletion leaves. None if no person wrote it."""
        post: Post | None = Post.model_validate(found)
        if post and post.subtype in ("message_changed", "message_deleted"):
            post = outcome_of(post)
        if post is None:
            return None
        conversation = self._conversations.get(channel) or Conversation(listing=Listing(id=channel))
        message = read_post(post, self, conversation, channel)
        if isinstance(message, Message):
            return message
        if post.edited_at and not (post.text or "").strip():  # A file's caption was edited away.
            return Message(id=post.ts, channel=channel, text="", edited=moment(post.edited_at))
        return None

    def render(self, text: str) -> str:
        return self.markup.render(text).text

    def reaction(self, name: str, user: str) -> dict[str, tuple[str, ...]]:
        return reactions_of(Post(ts="0", reactions=[Reaction(name=name, users=[user])]), self)
