"""Writing row by row, under the write lock."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from sayback.events import Alias, Channel, Interaction, OptOut, Person, Placement
from sayback.message import Message
from sayback.store import participants, queries, shielding, supplies
from sayback.store.forgotten import Forgotten
from sayback.store.keys import among, same
from sayback.store.merge import (
    LOGGED,
    Changes,
    Stamped,
    merge_messages,
    merge_profiles,
    outcome,
    stamped_profile,
)
from sayback.store.rows import (
    COUNTABLE,
    ERASED,
    KINDS,
    TYPES,
    MessageRow,
    Notice,
    RecordRow,
    batches,
    decode,
    encode,
    micros,
    parse,
)
from sayback.store.supplies import LIVE_WRITES, Copy, Supply
from sayback.store.tables import log, messages, records

Key = tuple[str, str]
PROFILES = (KINDS[Channel], KINDS[Person])
# Unlike what was erased, these can be stated anew after they were taken back.
_RENEWABLE = (KINDS[Alias], KINDS[OptOut], KINDS[Placement])

_LOG = insert(log)
_ADD_MESSAGE = insert(messages)
SET_MESSAGE = update(messages).where(messages.c.seq == bindparam("target"))
_ADD_RECORD = insert(records)
SET_RECORD = update(records).where(records.c.seq == bindparam("target"))
_RECORD = select(records).where(records.c.kind == bindparam("kind"), same(records.c.key, bindparam("key")))
_PROFILES = select(records).where(records.c.kind.in_(PROFILES))


class Writer:
    """Lives inside one `writing` transaction, so its positions follow the order of commits."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._position = queries.position(connection)
        # The body, before and after, of each stored message that it has changed.
        self.revisions: list[tuple[str | None, str | None]] = []

    def add(self, rows: Sequence[MessageRow | RecordRow], forgotten: Forgotten) -> Changes:
        counts: Counter[str] = Counter()
        profiles: dict[Key, list[str]] = {}
        copies: dict[Key, MessageRow] = {}
        activity: list[RecordRow] = []
        for row in rows:
            if isinstance(row, RecordRow):
                if (body := forgotten.screen_record(row.kind, row.body)) is None:
                    continue
                if row.kind in PROFILES:
                    profiles.setdefault((row.kind, row.key), []).append(body)
                else:
                    activity.append(row._replace(body=body))
            elif (copy := forgotten.screen_message(row)) is None:
                counts["erased"] += 1
                if forgotten.screen_message(row.emptied(ERASED)) and (trace := shielding.trace_of(row)):
                    copies.setdefault((row.channel, row.id), trace)
            elif (key := (copy.channel, copy.id)) in copies:
                copies[key] = merge_messages(copies[key], copy)
                counts["unchanged"] += 1
            else:
                copies[key] = copy
        self.profiles(profiles.items())
        self._messages(list(copies.values()), counts, has_traces=bool(forgotten.people))
        for record in activity:
            if self.activity(record) and record.kind == KINDS[Interaction]:
                counts["interactions"] += 1
        return Changes(**counts)

    def profiles(
        self, copies: Iterable[tuple[Key, list[str]]], *, now: int | None = None, source: int = LIVE_WRITES
    ) -> None:
        """Merge in the bodies given for each channel or person. Those without `as_of` date from `now`."""
        for page in batches(copies):
            found = self._connection.execute(
                _PROFILES.where(among(records.c.key, [key for (_, key), _ in page]))
            )
            stored = {(row.kind, row.key): row for row in found}
            added, changed, entries, supplied = [], [], [], []
            for (kind, key), bodies in page:
                held = stored.get((kind, key))
                start = Stamped(parse(held.body), parse(held.stamps)) if held else Stamped({}, {})
                given = _given_profile(bodies, _later_than(start) if now is None else now)
                merged = _profile_copy(kind, merge_profiles(start, given))
                if held is None or held.body != merged.body:
                    entries.append(self._entry(kind, held.seq if held else None))
                if held is None:
                    added.append({"seq": self._position, "kind": kind, "key": key, **merged._asdict()})
                    continue
                if merged != (was := Copy(held.stamps, held.body)):
                    changed.append({"target": held.seq, **merged._asdict()})
                if held.body:
                    supplied.append(Supply(held.seq, was, _profile_copy(kind, given), merged))
            supplies.note(self._connection, source, supplied, supplies.combine_profiles)
            for statement, values in (_ADD_RECORD, added), (SET_RECORD, changed), (_LOG, entries):
                if values:
                    self._connection.execute(statement, values)

    def activity(self, row: RecordRow) -> bool:
        """Add a record unless it is a repeat."""
        if row.kind == KINDS[Placement]:
            placement = decode(Placement, row.body)
            if not queries.is_stored(self._connection, placement.channel, placement.message):
                return False
        if row.key.startswith(COUNTABLE):
            row = row._replace(key=uuid4().hex)
        elif held := self._connection.execute(_RECORD, {"kind": row.kind, "key": row.key}).first():
            if held.body is not None:
                supplies.note_same(
                    self._connection, LIVE_WRITES, select(records.c.seq).filter_by(seq=held.seq)
                )
            if held.body is not None or row.kind not in _RENEWABLE:
                return False
            self._connection.execute(delete(records).filter_by(seq=held.seq))
        self._connection.execute(_ADD_RECORD, {"seq": self._log(row.kind), **row._asdict()})
        return True

    def remove_reactions(self, channel: str, id_: str, removed: Mapping[str, Collection[str]]) -> None:
        """Copies of a message only ever add reactions, so this cannot be said with one."""
        found = queries.stored_row(self._connection, channel, id_)
        if found is None or found[1].body is None:
            return
        seq, message = found[0], decode(Message, found[1].body)
        kept = {
            emoji: others
            for emoji, authors in message.reactions.items()
            if (others := tuple(each for each in authors if each not in removed.get(emoji, ())))
            or not authors
        }
        if kept != message.reactions:
            body = encode(replace(message, reactions=kept))
            self._connection.execute(SET_MESSAGE, {"target": seq, "body": body})
            supplies.flatten(self._connection, seq)  # Or undoing an import would bring them back.
            self._log(LOGGED["updated"], seq)

    def announce(self, notice: Notice) -> int:
        """Returns its position."""
        self.activity(RecordRow(KINDS[type(notice)], COUNTABLE, encode(notice)))
        return self._position

    def restate(self, changes: Iterable[tuple[int, str]]) -> None:
        """Log a change to each of these rows, given by its `seq` and the kind of entry."""
        for page in batches(changes):
            self._connection.execute(_LOG, [self._entry(kind, ref) for ref, kind in page])

    def _messages(self, copies: list[MessageRow], counts: Counter[str], *, has_traces: bool) -> None:
        if any(copy.at is None for copy in copies):
            latest = queries.latest_time(self._connection)
            copies = [copy._replace(at=latest) if copy.at is None else copy for copy in copies]
        for copy in copies:
            if copy.state != ERASED:
                counts[self._message(copy, has_traces=has_traces)] += 1
            elif queries.stored_row(self._connection, copy.channel, copy.id) is None:
                self._insert(copy, LOGGED["deleted"])

    def _message(self, copy: MessageRow, *, has_traces: bool) -> str:
        found = queries.stored_row(self._connection, copy.channel, copy.id)
        if found is None:
            result = outcome(None, copy)
            self._insert(shielding.shielded(self._connection, copy) if has_traces else copy, LOGGED[result])
            return result
        seq, held = found
        merged = merge_messages(held, copy)
        supplies.note_messages(self._connection, LIVE_WRITES, [(seq, held, copy, merged)])
        if merged != held:
            self._connection.execute(SET_MESSAGE, {"target": seq, **merged._asdict()})
            participants.keep(self._connection, participants.lost([(held.channel, held.body, merged.body)]))
            self.restate(shielding.shield(self._connection, [(seq, held.body, merged.body)]))
            self.revisions.append((held.body, merged.body))
        result = outcome(held, merged)
        if result in LOGGED:
            self._log(LOGGED[result], seq)
        return result

    def _insert(self, row: MessageRow, kind: str) -> None:
        place = {"seq": self._log(kind), "arrived": micros(datetime.now(UTC))}
        self._connection.execute(_ADD_MESSAGE, place | row._asdict())

    def _log(self, kind: str, ref: int | None = None) -> int:
        """Log a change to the row `ref`, or else a new row, whose `seq` this returns."""
        self._connection.execute(_LOG, self._entry(kind, ref))
        return self._position

    def _entry(self, kind: str, ref: int | None) -> dict[str, Any]:
        self._position += 1
        return {"position": self._position, "kind": kind, "ref": ref or self._position}


def _later_than(held: Stamped) -> int:
    """A live change must win even over an export from a clock that runs ahead."""
    return max([micros(datetime.now(UTC)), *held.stamps.values()])


def _given_profile(bodies: list[str], now: int) -> Stamped:
    return reduce(merge_profiles, (stamped_profile(body, now=now) for body in bodies))


def _profile_copy(kind: str, profile: Stamped) -> Copy:
    body = encode(decode(TYPES[kind], json.dumps(profile.fields)))
    return Copy(json.dumps(profile.stamps, sort_keys=True), body)
