"""Who is in a Slack export, what its conversations are, and which of them are public."""

import re
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from pydantic import ValidationError

from sayback.errors import SaybackError
from sayback.events import Channel, Person
from sayback.message import MAX_NAME
from sayback.sources.export import Skipped
from sayback.sources.files import File
from sayback.sources.parsing import BadJson
from sayback.sources.skipping import reason_for
from sayback.sources.slack.markup import Markup
from sayback.sources.slack.shapes import Listing, Post, Profile, User, content_of, items_in, moment

USER_LISTS = ("users.json", "org_users.json")
LISTS = (*USER_LISTS, "channels.json", "groups.json", "mpims.json", "dms.json")
MAX_LIST = 512 * 2**20
SLACKBOTS = ("USLACKBOT", "USLACK")

_DIRECT_FOLDER = re.compile(r"mpdm-.+|D[A-Z0-9]{8,12}")
# How a name was written and then read by unzipping tools that know nothing of UTF-8, or by Windows' zipping.
_MISREADINGS = [
    *(("utf-8", page) for page in ("cp437", "cp850", "cp866", "cp1252", "mac_roman")),
    *((page, "cp437") for page in ("cp850", "cp852", "cp857", "cp866", "cp932", "cp936", "cp949", "cp950")),
]

# A conversation's folder: where the lists are, and its name in any letter case.
Folder = tuple[PurePosixPath, str]


@dataclass(eq=False, slots=True, kw_only=True)
class Conversation:
    listing: Listing
    public: bool = False
    # Between two people, and between a few who were not given a channel.
    is_direct: bool = False
    is_group_direct: bool = False
    # Those listed as members or, where there is no list, those seen to write.
    readers: set[str] = field(default_factory=set)


class Workspace:
    def __init__(self) -> None:
        self.markup = Markup(self.user_name, self._public_name)
        self._users: dict[str, User] = {}
        self._names: dict[str, str] = {}
        self._bots = set(SLACKBOTS)
        self._guests: set[str] = set()
        self._home_teams: set[str] = set()
        self._lists_users = False
        self._conversations: dict[str, Conversation] = {}
        self._folders: dict[Folder, set[str]] = defaultdict(set)
        self._former_folders: dict[Folder, set[str]] = defaultdict(set)
        self._newest = 0.0
        self._now = time.time()

    def read_lists(self, lists: Sequence[File]) -> Iterator[Skipped]:
        for file in lists:
            try:
                items = items_in(content_of(file, limit=MAX_LIST))
            except BadJson as error:
                # Carrying on would learn from bots, or file messages under the wrong conversation.
                raise SaybackError(
                    f"{file.label} is {error}. Download the export from Slack again."
                ) from error
            for item in items:
                try:
                    if file.path.name in USER_LISTS:
                        self._add_user(User.model_validate(item))
                    else:
                        self._add_conversation(Listing.model_validate(item), file.path)
                except ValidationError as error:
                    yield Skipped(reason_for(error), str(file.path))
        self._find_outsiders()

    def conversation_in(self, folder: PurePosixPath) -> Conversation:
        """A folder that no list names, or that could be either of two, is private and stands alone."""
        key = _folder(folder.parent, folder.name)
        ids = self._folders.get(key) or self._former_folders.get(key, set())
        if len(ids) == 1:
            return self._conversations[next(iter(ids))]
        name = folder.name[:MAX_NAME]
        return self._conversations.setdefault(name, Conversation(listing=Listing(id=name, name=name)))

    def user_name(self, user: str) -> str | None:
        return self._names.get(user)

    def is_bot(self, user: str | None) -> bool:
        return user in self._bots

    def saw_time(self, seconds: float) -> None:
        # One wrong date in the future would make this export outrank all later ones.
        if self._newest < seconds <= self._now:
            self._newest = seconds

    def saw_author(self, author: str, post: Post) -> None:
        """Someone from another workspace is often known only by the profile on their messages."""
        if author in self._names or (author in self._users and not post.user_profile):
            return
        profile = post.user_profile or Profile()
        if author in self._users:
            self._add_user(self._users[author].model_copy(update={"profile": profile, "name": profile.name}))
            return
        is_outsider = self._lists_users and (post.user_team or profile.team) not in self._home_teams
        is_guest = is_outsider or profile.is_restricted or profile.is_ultra_restricted
        self._add_user(User(id=author, name=profile.name, profile=profile, is_restricted=is_guest))

    def people(self) -> Iterator[Person]:
        return (self.person(user) for user in self._users.values() if not self.is_bot(user.id))

    def person(self, user: User) -> Person:
        return Person(
            person=user.id,
            name=self.user_name(user.id),
            other_names=tuple(user.names[1:]),
            location=(user.tz,) if user.tz else (),
            guest=user.id in self._guests,
            as_of=self._as_of(),
        )

    def channels(self) -> Iterator[Channel]:
        return map(self.channel, self._conversations.values())

    def channel(self, conversation: Conversation) -> Channel:
        listing = conversation.listing
        about = [
            self.markup.render(part.value or "").text for part in (listing.topic, listing.purpose) if part
        ]
        is_direct = conversation.is_direct or conversation.is_group_direct or listing.is_mpim
        return Channel(
            channel=listing.id,
            name=listing.name,
            topic="\n".join(dict.fromkeys(filter(None, about))) if about else None,
            public=conversation.public,
            members=None if listing.members is None else self.without_bots(listing.members),
            direct=bool(is_direct or _DIRECT_FOLDER.fullmatch(listing.name or "")),
            archived=listing.is_archived,
            as_of=self._as_of(),
        )

    def without_bots(self, users: Sequence[str]) -> tuple[str, ...]:
        return tuple(user for user in dict.fromkeys(users) if user not in self._bots) if users else ()

    def _add_user(self, user: User) -> None:
        self._users[user.id] = user
        self.saw_time(user.updated or 0)
        if names := user.names:
            self._names[user.id] = names[0]
        if user.is_bot or user.is_app_user:
            self._bots.add(user.id)
        if user.is_restricted or user.is_ultra_restricted or user.is_stranger:
            self._guests.add(user.id)

    def _find_outsiders(self) -> None:
        """An export does not say whose it is, so home is the organisation that most members are in."""
        self._lists_users = bool(self._users)
        members = [user for user in self._users.values() if user.id not in self._guests and user.organisation]
        sizes = Counter(user.organisation for user in members if user.id not in SLACKBOTS)
        home = max(sizes, key=lambda organisation: sizes[organisation], default=None)
        self._guests |= {user.id for user in members if user.organisation != home}
        self._home_teams = {user.team_id for user in members if user.team_id and user.organisation == home}

    def _add_conversation(self, listing: Listing, listed_in: PurePosixPath) -> None:
        is_marked_private = listing.is_private or listing.is_im or listing.is_mpim
        earlier = self._conversations.get(listing.id)
        if earlier is None or earlier.public:  # Of two listings, a private one stands.
            self._conversations[listing.id] = Conversation(
                listing=listing,
                public=listed_in.name == "channels.json" and not is_marked_private,
                is_direct=listed_in.name == "dms.json" or bool(listing.is_im),
                is_group_direct=listed_in.name == "mpims.json",
                readers=set(listing.members or ()),
            )
        for name in filter(None, (listing.id, listing.name)):
            self._folders[_folder(listed_in.parent, name)].add(listing.id)
        for name in (*(listing.previous_names or ()), *_garbled(listing.name or "")):
            self._former_folders[_folder(listed_in.parent, name)].add(listing.id)

    def _public_name(self, channel: str) -> str | None:
        conversation = self._conversations.get(channel)
        return conversation.listing.name if conversation and conversation.public else None

    def _as_of(self) -> datetime:
        return moment(self._newest)


def _garbled(name: str) -> Iterator[str]:
    for written, read in () if name.isascii() else _MISREADINGS:
        for form in ("NFC", "NFD"):
            with suppress(UnicodeError):
                yield unicodedata.normalize(form, name).encode(written).decode(read)


def _folder(parent: PurePosixPath, name: str) -> Folder:
    return parent, unicodedata.normalize("NFC", name).casefold()
