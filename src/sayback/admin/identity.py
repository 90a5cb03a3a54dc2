"""Which ids are the home's owner. A joined id opens its chats and is erased with them, so none is guessed."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from sayback.errors import SaybackError
from sayback.events import Alias
from sayback.store import Account, Store

MAIL = "mail"
ADDRESS = re.compile(r"[^@\s:]+@[^@\s]+")
_SERVICE = re.compile(r"[a-z]+(?=:)")

# The channels that each id has written in.
Written = Mapping[str, Collection[str]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    """The `accounts` of one service, the most active first. `name` is empty for ids that state none."""

    name: str
    accounts: list[Account]


def service_of(person: str) -> str:
    """Readers start an id with its service, as in "telegram:42". Slack's and users' own ids have none."""
    found = _SERVICE.match(person)
    return found[0] if found else MAIL if ADDRESS.fullmatch(person) else ""


def by_service(people: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for person in dict.fromkeys(people):
        groups.setdefault(service_of(person), []).append(person)
    return groups


def services(store: Store) -> list[Service]:
    accounts = {each.id: each for each in store.accounts()}
    return [
        Service(name=name, accounts=[accounts[id_] for id_ in ids])
        for name, ids in by_service(accounts).items()
    ]


def owners_ids(store: Store, me: str | None) -> tuple[str, ...]:
    return store.alias_map().ids_of(me) if me else ()


def with_accounts(store: Store, ids: Collection[str]) -> set[str]:
    return {each.id for each in store.accounts() if each.id in ids} if ids else set()


def written_in(store: Store) -> Written:
    return {each.id: each.channels for each in store.accounts()}


def write_together(some: Iterable[str], others: Iterable[str], written: Written) -> bool:
    channels = {channel for id_ in some for channel in written.get(id_, ())}
    return any(not channels.isdisjoint(written.get(id_, ())) for id_ in others)


def refuse_two_people(groups: Iterable[Sequence[str]], written: Written) -> None:
    """Mail is left aside, since people do answer one thread from two addresses."""
    in_chats = [[id_ for id_ in ids if service_of(id_) != MAIL] for ids in groups]
    for some, others in combinations(in_chats, 2):
        if write_together(some, others, written):
            raise SaybackError(
                f"{some[0]!r} and {others[0]!r} write in the same chat, so they are two people. "
                "Choose one of them as yourself."
            )


def refuse_forgotten(store: Store, ids: Iterable[str]) -> None:
    for id_ in {each.user for each in store.erasures()}.intersection(ids):
        raise SaybackError(f"{id_!r} has been forgotten, so they can be neither you nor joined to anyone.")


def become(store: Store, me: str | None, ids: Sequence[str]) -> str | None:
    """Make the owner these ids, and part them from the other ids that they had. Gives the id to go by."""
    refuse_forgotten(store, ids)
    known, alias_map = owners_ids(store, me), store.alias_map()
    kept = [id_ for id_ in known if id_ in ids]
    added = alias_map.people(id_ for id_ in ids if id_ not in known)
    groups = [group for group in (kept, *map(alias_map.ids_of, added)) if group]
    if len(groups) > 1:
        refuse_two_people(groups, written_in(store))
    for id_ in known:
        if id_ not in ids and len(store.alias_map().ids_of(id_)) > 1:
            store.split_alias(id_)
    if not groups:
        return None
    first = store.alias_map().person(groups[0][0])
    if aliases := [Alias(group[0], first) for group in groups[1:]]:
        store.add(aliases)
    return store.alias_map().person(first)
