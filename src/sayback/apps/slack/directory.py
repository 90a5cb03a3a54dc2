"""Keeps the store's people, channels and members as Slack has them. The privacy rule depends on it."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from slack_sdk.errors import SlackApiError

from sayback import Channel, Message, Progress, Sayback, SlackWorkspace
from sayback.apps.slack.api import UNSEEN_CHANNEL, Api, Json, code_of, logged
from sayback.apps.slack.state import State
from sayback.progress import SILENT

_SLACK_CHANNEL = re.compile(r"[CG][A-Z0-9]{8,}")
_MENTION = re.compile(r"<@([UW][A-Z0-9]+)[|>]")
# No events come from a channel that the bot is not in, so what is known of one lasts this long.
_FRESH_SECONDS = 60
# People beyond this many at once count as guests until they do something, or until the next sync.
_MOST_LOOKUPS = 20


@dataclass(frozen=True, slots=True)
class Room:
    """A channel that the bot can see."""

    info: Json
    members: tuple[str, ...] | None = None

    @property
    def is_followed(self) -> bool:
        return bool(self.info.get("is_member")) and self.members is not None

    @property
    def is_private(self) -> bool:
        return bool(self.info.get("is_private"))

    @property
    def is_destination(self) -> bool:
        """Nobody is pointed to a channel that another organisation reads."""
        return not any(
            self.info.get(key) for key in ("is_archived", "is_ext_shared", "is_pending_ext_shared")
        )


class Directory:
    """Safe to share between threads. Whoever cannot be looked up counts as a guest."""

    def __init__(self, sayback: Sayback, api: Api, state: State) -> None:
        self._sayback, self._api, self._state = sayback, api, state
        self.workspace = SlackWorkspace(api.team)
        self._users_as_of: dict[str, float] = {}
        self._rooms: dict[str, Room] = {}
        self._asked_at: dict[str, float] = {}
        self._stored: dict[str, Channel] = {}
        self._unconfirmed: set[str] = set()
        self._people_lock = threading.RLock()
        # Held from asking Slack until storing, so that an old answer never replaces a newer one.
        self._room_locks: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def sync(self, progress: Progress = SILENT) -> None:
        """Read everything afresh."""
        with progress.step("Reading Slack's people") as advance:
            for page in self._api.answers("users.list", limit=200):
                self.update_people(page["members"])
                advance(len(page["members"]))
        self._stored |= {channel.channel: channel for channel in self._sayback.store.channels()}
        joined = self._state.followed() | self._joined().keys()
        listed = self._public()
        for channel, info in listed.items():
            with self._room_locks[channel]:
                room = self._rooms.get(channel)
                if channel not in joined and not (room and room.is_followed):
                    self._keep(Room(info), store=channel in self._stored)
        doubtful = (self._stored_as_public() | self._rooms.copy().keys()) - listed.keys()
        for channel in progress.track(sorted(joined | doubtful), "Reading Slack's channels"):
            self.refresh(channel)

    def check(self) -> None:
        """Slack does not always say that the bot was removed, or that a channel became private."""
        held = {
            channel: room.is_private
            for channel, room in self._rooms.copy().items()
            if room.is_followed and not room.info.get("is_archived")
        }
        changed = {channel for channel, _ in self._joined().items() ^ held.items()}
        if unheard := self._stored_as_public() - held.keys():
            changed |= unheard - self._public().keys()
        for channel in changed | self._unconfirmed:
            self.refresh(channel)

    def update_people(self, users: Iterable[Json]) -> None:
        with self._people_lock:
            newer = [u for u in users if u.get("updated", 0) >= self._users_as_of.get(u["id"], 0)]
            self._sayback.add([person for user in newer if (person := self.workspace.add_user(user))])
            self._users_as_of |= {user["id"]: user.get("updated", 0) for user in newer}

    def meet(self, users: Iterable[str]) -> None:
        """Make sure that the store knows whether each of these is a guest."""
        unknown = self._unknown(users)
        self._look_up(unknown)
        with self._people_lock:
            if strangers := self._unknown(unknown):
                self._sayback.add([p for user in strangers if (p := self.workspace.add_user({"id": user}))])

    def is_admin(self, user: str) -> bool:
        """Asked each time, as it grants rights. Another organisation's admins have none here."""
        found = self._api.reader.users_info(user=user)["user"]
        self.update_people([found])
        return bool(found.get("is_admin") or found.get("is_owner")) and not self.workspace.is_guest(user)

    def render(self, text: str) -> str:
        self._look_up(_MENTION.findall(text))
        return self.workspace.render(text)

    def read(self, channel: str, post: Json) -> Message | None:
        """What to store for something posted in a followed channel."""
        inner = post.get("message") or post
        if (author := inner.get("user")) and not inner.get("bot_id"):
            self.meet([author])
            self._look_up(_MENTION.findall(inner.get("text") or ""))
        message = self.workspace.read(channel, post)
        if message and not (message.text or message.deleted or self._sayback.store.message(*message.key)):
            return None
        if message and message.author and self.workspace.is_outsider(message.author):
            return replace(message, learn=False)  # They cannot use the app, so they could not opt out.
        return message

    def read_all(self, channel: str, posts: Iterable[Json]) -> list[Message]:
        """The same for many, oldest first."""
        in_order = sorted(posts, key=lambda post: float(post["ts"]))
        return [message for post in in_order if (message := self.read(channel, post))]

    @contextmanager
    def following(self, channel: str) -> Iterator[None]:
        """For reading a channel's history, which simply ends if the bot has lost the channel."""
        try:
            yield
        except SlackApiError as error:
            if code_of(error) not in UNSEEN_CHANNEL:
                raise
            self.refresh(channel)

    def room(self, channel: str) -> Room | None:
        """A channel with its members, or None if the bot cannot see it."""
        room = self._rooms.get(channel)
        is_fresh = time.monotonic() < self._asked_at.get(channel, -_FRESH_SECONDS) + _FRESH_SECONDS
        if (room and room.is_followed) or (is_fresh and (room is None or room.members is not None)):
            return room
        return self.refresh(channel)

    def followed(self, channel: str) -> Room | None:
        room = self._rooms.get(channel)
        return room if room and room.is_followed else None

    def is_stored(self, channel: str) -> bool:
        return channel in self._stored

    def destinations(self, *, private_only: bool = False) -> list[str]:
        """The home may also hold other services' channels, and private ones that the bot cannot check."""
        return [
            channel
            for channel, room in self._rooms.copy().items()
            if channel in self._stored and room.is_destination and (room.is_private or not private_only)
        ]

    def refresh(self, channel: str) -> Room | None:
        with self._room_locks[channel]:
            room = self._fetch(channel)
            if room is None:
                self.lose(channel)
            else:
                self.meet(room.members or ())
                self._keep(room)
                (self._state.follow if room.is_followed else self._state.unfollow)(channel)
            self._asked_at[channel] = time.monotonic()
            self._unconfirmed.discard(channel)
            return room

    def move(self, channel: str, user: str, *, joined: bool) -> None:
        """Joining or leaving counts at once. Events can come out of order, so `check` confirms it."""
        self.meet([user])
        with self._room_locks[channel]:
            room = self.followed(channel)
            if room is None or user == self._api.bot_user:
                self.refresh(channel)
                return
            if room.is_private or self.workspace.is_guest(user):  # Otherwise nobody's rights hang on it.
                self._unconfirmed.add(channel)
            others = tuple(member for member in room.members or () if member != user)
            info = room.info | ({"is_ext_shared": True} if self.workspace.is_outsider(user) else {})
            self._keep(Room(info, (*others, user) if joined else others))

    def make_private(self, channel: str) -> None:
        """This needs no call to Slack, so it cannot be held up by one."""
        with self._room_locks[channel]:
            if room := self._rooms.get(channel):
                self._keep(Room(room.info | {"is_private": True}, room.members))

    def lose(self, channel: str) -> None:
        """The channel is private or gone. Its members can no longer be followed, so nobody counts as one."""
        with self._room_locks[channel]:
            was_followed = channel in self._state.followed()
            known = self._stored.get(channel)
            if was_followed or (known and known.public):
                self._store(Channel(channel=channel, public=False, members=() if was_followed else None))
            self._rooms.pop(channel, None)
            self.workspace.drop_channel(channel)
            self._state.unfollow(channel)

    def _fetch(self, channel: str) -> Room | None:
        try:
            info = self._api.reader.conversations_info(channel=channel)["channel"]
            if info.get("is_im") or info.get("is_mpim"):
                return None
            members = self._api.every("conversations.members", "members", limit=1_000, channel=channel)
        except SlackApiError as error:
            if code_of(error) in UNSEEN_CHANNEL:
                return None
            raise
        return Room(info | {"is_member": self._api.bot_user in members}, tuple(members))

    def _keep(self, room: Room, *, store: bool = True) -> None:
        record = self.workspace.add_channel(room.info, room.members)
        if store:
            self._store(record)
        self._rooms[record.channel] = room

    def _store(self, record: Channel) -> None:
        self._sayback.add([record])
        self._stored[record.channel] = record

    def _public(self) -> dict[str, Json]:
        channels = self._api.every("conversations.list", "channels", limit=999, types="public_channel")
        return {info["id"]: info for info in channels}

    def _stored_as_public(self) -> set[str]:
        return {c for c, known in self._stored.copy().items() if known.public and _SLACK_CHANNEL.fullmatch(c)}

    def _joined(self) -> dict[str, bool]:
        """Whether each of the bot's channels is private."""
        types = "public_channel,private_channel" if self._api.reads_private else "public_channel"
        channels = self._api.every(
            "users.conversations", "channels", limit=999, types=types, exclude_archived="true"
        )
        return {info["id"]: bool(info.get("is_private")) for info in channels}

    def _unknown(self, users: Iterable[str]) -> list[str]:
        return [
            u for u in dict.fromkeys(users) if u not in self._users_as_of and not self.workspace.is_bot(u)
        ]

    def _look_up(self, users: Iterable[str]) -> None:
        for user in self._unknown(users)[:_MOST_LOOKUPS]:
            with logged("look a person up"):
                self.update_people([self._api.reader.users_info(user=user)["user"]])
