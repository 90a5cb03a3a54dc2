"""Works out who "I" am in an import. Joining a stranger's id to mine would leak, so doubt joins nothing."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sayback.errors import SaybackError
from sayback.sources import Owner, OwnerAmong
from sayback.store import Store

_SERVICE = re.compile(r"[a-z]+(?=:)")
_ADDRESS = re.compile(r"[^@\s:]+@[^@\s]+")
_MAIL = "mail"
_MAX_CANDIDATES = 20


@dataclass
class Clues:
    """What the exports of an import say about whose they are."""

    # The display names of each id that was met.
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # For each export, the ids that it gives as its owner's, with the evidence.
    stated: list[dict[str, str]] = field(default_factory=list)
    chats: dict[str, frozenset[str]] = field(default_factory=dict)

    def meet(self, person: str, name: str | None) -> None:
        names = self.names.setdefault(person, ())
        if name and name not in names and len(names) < _MAX_CANDIDATES:
            self.names[person] = (*names, name)

    def hear(self, clue: Owner | OwnerAmong) -> None:
        if isinstance(clue, Owner):
            self.meet(clue.person, None)
            self.stated[-1].setdefault(clue.person, clue.evidence)
        elif clue.people:
            self.chats[clue.channel] = clue.people | self.chats.get(clue.channel, frozenset())
            for person in clue.people:
                self.meet(person, None)

    def label(self, person: str) -> str:
        return person if _service(person) == _MAIL else (*self.names.get(person, ()), person)[0]


@dataclass(frozen=True, slots=True)
class Me:
    # All of my ids, those known before this import first.
    ids: list[str]
    # Why each id that this import shows is mine.
    evidence: dict[str, str]
    # Ids once taken as mine that `me` has now corrected.
    mistaken: list[str]
    # Who I might be in the exports that leave it open.
    candidates: list[str]


def work_out(clues: Clues, store: Store, *, named: Sequence[str], known: Sequence[str]) -> Me:
    """`named` is what the user typed, and `known` the ids that the home already has for them."""
    evidence = {id_: "you said so" for name in named for id_ in _ids_called(name, clues, store)}
    # A person has many addresses, but one account in one export of a chat service.
    corrected = {_service(id_) for id_ in evidence if id_ in clues.names} - {_MAIL}
    mistaken = [
        id_ for id_ in known if id_ in clues.names and id_ not in evidence and _service(id_) in corrected
    ]
    ids = list(dict.fromkeys([*(id_ for id_ in known if id_ not in mistaken), *evidence]))
    candidates: list[str] = []
    in_chats = _by_service(person for people in clues.chats.values() for person in people)
    stated = _by_service(person for owners in clues.stated for person in owners)
    for service in dict.fromkeys([*stated, *in_chats]):
        chats = [
            people for people in clues.chats.values() if not people.isdisjoint(in_chats.get(service, ()))
        ]
        claims = [owners for owners in clues.stated if not owners.keys().isdisjoint(stated.get(service, ()))]
        in_all = sorted(frozenset.intersection(*chats)) if chats else []
        if not claims and len(chats) > 1 and len(in_all) == 1:
            claims = [{in_all[0]: f"nobody else is in all {len(chats)} chats"}]
        mine = {id_ for id_ in ids if _service(id_) == service}
        agreed = _agreeing(claims, mine)
        evidence = agreed | evidence
        ids += [id_ for id_ in agreed if id_ not in ids]
        doubtful = [id_ for owners in claims for id_ in owners if id_ not in ids]
        if not claims and mine.isdisjoint(clues.names):
            doubtful = in_all or sorted(in_chats[service])
        candidates += [] if service in corrected else doubtful
    return Me(ids, evidence, mistaken, list(dict.fromkeys(candidates))[:_MAX_CANDIDATES])


def _agreeing(claims: Sequence[Mapping[str, str]], mine: Collection[str]) -> dict[str, str]:
    """Exports of one service with different owners may well be different people's."""
    if not mine and claims and set(claims[0]).intersection(*claims):
        mine = claims[0]
    return {
        id_: why for owners in claims if any(id_ in mine for id_ in owners) for id_, why in owners.items()
    }


def _ids_called(name: str, clues: Clues, store: Store) -> list[str]:
    if name in clues.names and _service(name):
        return [name]
    if _ADDRESS.fullmatch(name.strip()):
        return [name.strip().lower()]
    wanted = _folded(name)
    found = [id_ for id_, names in clues.names.items() if wanted in map(_folded, (_local(id_), *names))]
    for ids in _by_service(found).values():
        if len(ids) > 1 and name not in ids:
            raise SaybackError(f"{name!r} could mean any of: {', '.join(ids)}. Give --me the id.")
    found = [id_ for id_ in found if id_ == name or _service(id_) or name not in found]
    if len(found := found or list(store.find_people(name))) > 1 and found[0] not in clues.names:
        raise SaybackError(f"{name!r} could mean any of: {', '.join(found)}. Give --me the id.")
    if not found:
        some = ", ".join(map(clues.label, list(clues.names)[:10]))
        raise SaybackError(
            f"Nobody here is called {name!r}. Give --me your name as the export has it: {some}."
        )
    return found


def _by_service(people: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for person in dict.fromkeys(people):
        groups.setdefault(_service(person), []).append(person)
    return groups


def _service(person: str) -> str:
    """Readers start an id with its service, as in "telegram:42". Slack's and users' own ids have none."""
    found = _SERVICE.match(person)
    return found[0] if found else _MAIL if _ADDRESS.fullmatch(person) else ""


def _local(person: str) -> str:
    return person.partition(":")[2] if _SERVICE.match(person) else person


def _folded(name: str) -> str:
    return " ".join(name.lstrip("@").casefold().split())
