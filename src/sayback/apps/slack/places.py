"""Where something is being written: who will read it, and how it gets there."""

import json
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from slack_sdk.errors import SlackApiError

from sayback import OUTSIDER, Sayback, SaybackError, Turn
from sayback.apps.slack import blocks
from sayback.apps.slack.api import DEAD_TOKEN, Api, Json, code_of, describe, is_transient
from sayback.apps.slack.directory import Directory, Room
from sayback.apps.slack.state import State

_EARLIER_TURNS = 6
# A modal's metadata holds 3,000 characters.
_KEPT_TEXT = 400


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """It travels in the modal, so an open modal outlasts a restart and no text is kept here."""

    channel: str
    response_url: str
    thread: str | None = None
    # The message that is being answered.
    message: str | None = None
    author: str | None = None
    text: str = ""

    @classmethod
    def of(cls, view: Json) -> "Place":
        return cls(**json.loads(view["private_metadata"]))

    @property
    def metadata(self) -> str:
        return json.dumps(asdict(replace(self, text=self.text[-_KEPT_TEXT:])), ensure_ascii=False)


class Readers(NamedTuple):
    channel: str | None
    to: tuple[str, ...]


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


def unsent(error: Exception) -> str:
    is_certain = isinstance(error, SaybackError | SlackApiError) and not is_transient(error)
    return f"That {'was not' if is_certain else 'may not have been'} sent. {blocks.escape(describe(error))}"


class Places:
    def __init__(self, sayback: Sayback, api: Api, state: State, directory: Directory) -> None:
        self._sayback, self._api, self._state, self._directory = sayback, api, state, directory

    def readers(self, user: str, place: Place) -> Readers:
        other = (place.author,) if place.author and place.author != user else ()
        self._directory.meet([user, *other])
        if is_direct(place.channel):
            if other or self._directory.is_stored(place.channel):
                return Readers(place.channel, other)
        elif self._directory.room(place.channel):
            return Readers(place.channel, ())
        # Anyone may be here, from any organisation. An export's list of members may be long out of date.
        return Readers(None, (*other, OUTSIDER))

    def on_screen(self, place: Place) -> list[Turn]:
        if place.message is None:
            return []
        held = self._directory.followed(place.channel) and self._sayback.store.message(
            place.channel, place.message
        )
        if not held:
            return [Turn(author=place.author, text=place.text)]
        return [*self._sayback.store.before(held, limit=_EARLIER_TURNS), held]

    def how(self, user: str, place: Place) -> str:
        where = "in the thread" if place.thread else "in this conversation"
        who = "as you" if self._state.token(user) else "by Sayback, on your behalf"
        return f"It will be posted {where}, {who}."

    def post(self, user: str, place: Place, text: str) -> None:
        if token := self._state.token(user):
            try:
                self._api.as_person(token).chat_postMessage(
                    channel=place.channel, thread_ts=place.thread, text=blocks.escape(text)
                )
            except SlackApiError as error:
                if code_of(error) not in DEAD_TOKEN:
                    raise
                # They agreed to post as themselves, so it does not go out any other way.
                self._state.drop_token(user)
                raise SaybackError(
                    "Your connection has ended. Send it again to post it on your behalf."
                ) from None
            return
        room = None if is_direct(place.channel) else self._directory.room(place.channel)
        if room and not self._may_post(user, room, in_thread=place.thread is not None):
            raise SaybackError("You cannot post here yourself, so I cannot post for you.")
        markup = f"On behalf of <@{user}>:\n{blocks.quote(text)}"
        if room and room.is_followed:
            self._api.writer.chat_postMessage(channel=place.channel, thread_ts=place.thread, text=markup)
        else:
            thread = {"thread_ts": place.thread} if place.thread else {}
            self._api.respond(place.response_url, {"response_type": "in_channel", "text": markup, **thread})

    def tell(self, user: str, place: Place, markup: str) -> None:
        """Say something to the user alone."""
        try:
            self._api.respond(place.response_url, {"text": markup})
        except SaybackError:  # It lasts half an hour.
            self._api.writer.chat_postEphemeral(channel=place.channel, user=user, text=markup)

    def _may_post(self, user: str, room: Room, *, in_thread: bool) -> bool:
        """The bot must not be a way into an announcements channel, or into one that the user has left."""
        is_guest = self._directory.workspace.is_guest(user)
        if (room.is_private or is_guest) and user not in (room.members or ()):
            return False
        rules = room.info.get("properties") or {}
        rule = rules.get("threads_restricted_to" if in_thread else "posting_restricted_to")
        if not rule or user in rule.get("user", ()):
            return True
        kinds = set(rule.get("type", ()))
        is_for_all_members = bool(kinds) and kinds.isdisjoint({"admin", "owner"})
        return (is_for_all_members and not is_guest) or self._directory.is_admin(user)
