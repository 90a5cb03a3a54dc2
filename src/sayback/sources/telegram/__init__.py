"""Telegram Desktop's JSON export, of one chat or of a whole account."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress
from sayback.sources.chat import LONG_AGO, People, is_converted
from sayback.sources.export import Found, Owner, ReadOptions
from sayback.sources.files import File
from sayback.sources.json_stream import glance
from sayback.sources.telegram.account import KINDS, Account, person_id, survey
from sayback.sources.telegram.messages import Links, read_chats

ORDER = 20
DESCRIPTION = "Telegram Desktop's JSON"

_OF_AN_ACCOUNT = {"personal_information.user_id", "frequent_contacts.list", "left_chats.list", "chats.about"}
_OF_A_CHAT = {"messages.item.from_id", "messages.item.actor_id", "messages.item.date_unixtime"}
_SIDE_FOLDER = re.compile(
    r"(?:chats/chat_\d+|contacts|css|files|images|js|lists|photos|profile_pictures|stickers|stories"
    r"|round_video_messages|video_files|voice_messages)/|messages\d*\.html|export_results\.html"
)


@dataclass(frozen=True, slots=True)
class TelegramExport:
    results: Sequence[File]
    files: Sequence[File]
    options: ReadOptions
    format = "Telegram export"

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        people = People()
        with progress.step("Reading messages", 2 * sum(file.size for file in self.results)) as advance:
            accounts = [survey(file, advance) for file in self.results]
            # A reply may answer a message in an earlier export of the same chat.
            copies = Counter(chat.channel for account in accounts for chat in account.chats.values())
            shared = {channel: Links() for channel, count in copies.items() if count > 1}
            bots = {bot for account in accounts for bot in account.bots}
            for account in sorted(accounts, key=lambda account: account.first_date):
                account.bots = bots
                yield from read_chats(account, shared, people, self.options, advance)
        yield from _owner(accounts, people)
        yield from people.records()


def recognise(files: Sequence[File], options: ReadOptions) -> TelegramExport | None:
    results = [file for file in files if _is_result(glance(file))]
    if not results:
        _refuse_html(files)
        return None
    folders = {file.path.parent for file in results if file.path.name.startswith("result")}
    beside = [file for file in files if _is_side_file(file.path, folders)]
    results = [file for file in results if not _is_side_file(file.path, folders)]
    return TelegramExport(results, [*results, *beside], options)


def _is_result(seen: dict[str, Any]) -> bool:
    return not is_converted(seen) and (
        seen.get("type") in KINDS
        or seen.get("chats.list.item.type") in KINDS
        or not _OF_AN_ACCOUNT.isdisjoint(seen)
        or {"about", "contacts.about"} <= seen.keys()
        or ("messages.item.date" in seen and not _OF_A_CHAT.isdisjoint(seen))
        or "telegram.org/privacy" in str(seen.get("about"))
    )


def _is_side_file(path: PurePosixPath, folders: set[PurePosixPath]) -> bool:
    return any(_SIDE_FOLDER.match(str(path.relative_to(up))) for up in path.parents if up in folders)


def _refuse_html(files: Sequence[File]) -> None:
    for file in files:
        head = file.head_text()
        if head.lstrip().startswith("<") and 'class="page_wrap"' in head:
            raise SaybackError(
                f"{file.label} is from Telegram's HTML export. In Telegram Desktop, export again with the "
                'format set to "Machine-readable JSON", and import result.json.'
            )


def _owner(accounts: Sequence[Account], people: People) -> Iterator[Owner]:
    """Exports from several accounts have no one owner."""
    known = [account for account in accounts if account.owner]
    if len({account.owner for account in known}) == 1:
        account = max(known, key=lambda account: account.states_owner)
        owner = person_id(str(account.owner))
        people.see(owner, LONG_AGO, *account.owner_names)
        stated, inferred = (
            "it is your Telegram account",
            "Telegram files a personal chat under the other person",
        )
        yield Owner(owner, stated if account.states_owner else inferred)
