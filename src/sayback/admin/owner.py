"""Works out who "I" am in an import. Only ids that the user has named are ever joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sayback.admin import identity
from sayback.admin.identity import ADDRESS, MAIL, by_service, service_of
from sayback.errors import SaybackError
from sayback.sources import Owner, OwnerAmong
from sayback.store import Store

_MAX_CANDIDATES = 20


@dataclass
class Clues:
    """What the exports of an import say about whose they are."""

    # The display names of each id that was met.
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # For each export, the ids that it gives as its owner's, with the evidence.
    stated: list[dict[str, str]] = field(default_factory=list)
    chats: dict[str, frozenset[str]] = field(default_factory=dict)
    # The channels that each id writes in, and the ids that write in private ones.
    written: dict[str, set[str]] = field(default_factory=dict)
    private_writers: set[str] = field(default_factory=set)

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
        return person if service_of(person) == MAIL else (*self.names.get(person, ()), person)[0]


@dataclass(frozen=True, slots=True)
class Me:
    # All of my ids, those known before this import first.
    ids: list[str] = field(default_factory=list)
    # Why each id that this import shows is mine.
    evidence: dict[str, str] = field(default_factory=dict)
    # Ids once taken as mine that `me` has now corrected.
    mistaken: list[str] = field(default_factory=list)
    # Who I might be in the exports that leave it open.
    candidates: list[str] = field(default_factory=list)


def work_out(clues: Clues, store: Store, *, named: Sequence[str], known: Sequence[str]) -> Me:
    """`named` is what the user typed, and `known` the ids that the home already has for them."""
    evidence = {id_: "you said so" for name in named for id_ in _ids_called(name, clues, store)}
    mistaken = _mistaken(list(evidence), known, clues, store) if evidence else []
    ids = list(dict.fromkeys([*(id_ for id_ in known if id_ not in mistaken), *evidence]))
    settled = set(map(service_of, evidence)) - {MAIL}
    forgotten = {each.user for each in store.erasures()}
    candidates: list[str] = []
    for service, (claims, writers) in _by_export_service(clues).items():
        if service in settled:
            continue
        claimed = {id_: why for owners in claims for id_, why in owners.items() if id_ not in forgotten}
        # Exports with different owners may well be different people's.
        if not ids and (agreed := [id_ for id_ in claimed if all(id_ in owners for owners in claims)]):
            ids = agreed[:1]
        evidence = {id_: why for id_, why in claimed.items() if id_ in ids} | evidence
        if claims:
            candidates += [id_ for id_ in claimed if id_ not in ids]
        elif not any(id_ in clues.names and service_of(id_) == service for id_ in ids):
            candidates += [id_ for id_ in writers if id_ not in forgotten]
    return Me(ids, evidence, mistaken, candidates[:_MAX_CANDIDATES])


def _mistaken(named: Sequence[str], known: Sequence[str], clues: Clues, store: Store) -> list[str]:
    """Those of my known ids that the named ones replace. Naming two people at once is an error."""
    identity.refuse_forgotten(store, named)
    alias_map, stored = store.alias_map(), identity.written_in(store)
    written = {id_: {*stored.get(id_, ()), *clues.written.get(id_, ())} for id_ in {*stored, *clues.written}}
    new = [alias_map.ids_of(person) for person in alias_map.people(id_ for id_ in named if id_ not in known)]
    identity.refuse_two_people([[id_ for id_ in named if id_ in known], *new], written)
    # A person has many addresses, but one account in a chat service. Ids that state no service may come
    # from several, so they are rivals only within one import.
    changed = {service_of(id_) for id_ in named if id_ not in known} - {MAIL, ""}
    in_export = {service_of(id_) for id_ in named if id_ in clues.names} - {MAIL}
    return [
        id_
        for id_ in known
        if id_ not in named
        and (
            service_of(id_) in changed
            or (id_ in clues.names and service_of(id_) in in_export)
            or any(identity.write_together([id_], ids, written) for ids in new)
        )
    ]


def _by_export_service(clues: Clues) -> dict[str, tuple[list[Mapping[str, str]], list[str]]]:
    """For each service, whom each of its exports gives as the owner, and else who the owner may be."""
    stated = by_service(person for owners in clues.stated for person in owners)
    in_chats = by_service(person for people in clues.chats.values() for person in people)
    in_private = by_service(sorted(clues.private_writers))
    found = {}
    for service in dict.fromkeys(
        [*stated, *in_chats, *(name for name in in_private if name not in ("", MAIL))]
    ):
        claims: list[Mapping[str, str]] = [
            owners for owners in clues.stated if not owners.keys().isdisjoint(stated.get(service, ()))
        ]
        chats = [
            people for people in clues.chats.values() if not people.isdisjoint(in_chats.get(service, ()))
        ]
        in_all = sorted(frozenset.intersection(*chats)) if chats else []
        if not claims and len(chats) > 1 and len(in_all) == 1:
            claims = [{in_all[0]: f"nobody else is in all {len(chats)} chats"}]
        found[service] = claims, in_all or sorted(in_chats.get(service) or in_private.get(service, []))
    return found


def _ids_called(name: str, clues: Clues, store: Store) -> list[str]:
    if name in clues.names and service_of(name):
        return [name]
    if ADDRESS.fullmatch(name.strip()):
        return [name.strip().lower()]
    wanted = _folded(name)
    found = [id_ for id_, names in clues.names.items() if wanted in map(_folded, (_local(id_), *names))]
    for ids in by_service(found).values():
        if len(ids) > 1 and name not in ids:
            raise SaybackError(f"{name!r} could mean any of: {', '.join(ids)}. Give --me the id.")
    found = [id_ for id_ in found if id_ == name or service_of(id_) or name not in found]
    if len(found := found or list(store.find_people(name))) > 1 and found[0] not in clues.names:
        raise SaybackError(f"{name!r} could mean any of: {', '.join(found)}. Give --me the id.")
    if not found:
        some = ", ".join(map(clues.label, list(clues.names)[:10]))
        raise SaybackError(
            f"Nobody here is called {name!r}. Give --me your name as the export has it: {some}."
        )
    return found


def _local(person: str) -> str:
    return person.partition(":")[2] if service_of(person) not in ("", MAIL) else person


def _folded(name: str) -> str:
    return " ".join(name.lstrip("@").casefold().split())
