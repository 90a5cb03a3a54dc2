"""Writing row by row, under the write lock."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, insert, select, update

from sayback.events import Channel, Interaction, Person
from sayback.store import answers, participants, queries
from sayback.store.merge import LOGGED, Changes, Stamped, merge_messages, merge_profiles, outcome
from sayback.store.rows import (
    COUNTABLE,
    KINDS,
    TYPES,
    MessageRow,
    RecordRow,
    batches,
    decode,
    encode,
    micros,
    parse,
)
from sayback.store.tables import log, messages, records

Key = tuple[str, str]
PROFILES = (KINDS[Channel], KINDS[Person])

_LOG = insert(log)
_ADD_MESSAGE = insert(messages)
SET_MESSAGE = update(messages).where(messages.c.seq == bindparam("target"))
_ADD_RECORD = insert(records)
SET_RECORD = update(records).where(records.c.seq == bindparam("target"))
_RECORD = select(records).where(records.c.kind == bindparam("kind"), records.c.key == bindparam("key"))
_PROFILES = select(records).where(records.c.kind.in_(PROFILES), records.c.key.in_(bindparam("keys")))


class Writer:
    """Lives inside one `writing` transaction, so its positions follow the order of commits."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._position = queries.position(connection)

    def add(self, rows: Sequence[MessageRow | RecordRow]) -> Changes:
        forgotten = queries.forgotten(self._connection)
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
            elif (key := (copy.channel, copy.id)) in copies:
                copies[key] = merge_messages(copies[key], copy)
                counts["unchanged"] += 1
            else:
                copies[key] = copy
        self.profiles(profiles.items())
        self._messages(list(copies.values()), counts)
        for record in activity:
            if self.activity(record) and record.kind == KINDS[Interaction]:
                counts["interactions"] += 1
        return Changes(**counts)

    def profiles(self, copies: Iterable[tuple[Key, list[str]]], *, now: int | None = None) -> None:
        """Merge in the bodies given for each channel or person. Those without `as_of` date from `now`."""
        for page in batches(copies):
            found = self._connection.execute(_PROFILES, {"keys": [key for (_, key), _ in page]})
            stored = {(row.kind, row.key): row for row in found}
            added, changed, entries = [], [], []
            for (kind, key), bodies in page:
                held = stored.get((kind, key))
                start = Stamped(parse(held.body), parse(held.stamps)) if held else Stamped({}, {})
                merged = _merged_profile(kind, start, bodies, now)
                if held is None or held.body != merged["body"]:
                    entries.append(self._entry(kind, held.seq if held else None))
                if held is None:
                    added.append({"seq": self._position, "kind": kind, "key": key, **merged})
                elif merged != {"body": held.body, "stamps": held.stamps}:
                    changed.append({"target": held.seq, **merged})
            for statement, values in (_ADD_RECORD, added), (SET_RECORD, changed), (_LOG, entries):
                if values:
                    self._connection.execute(statement, values)

    def activity(self, row: RecordRow) -> bool:
        """Add a record unless it is a repeat."""
        if row.key.startswith(COUNTABLE):
            row = row._replace(key=uuid4().hex)
        elif self._connection.execute(_RECORD, {"kind": row.kind, "key": row.key}).first():
            return False
        self._connection.execute(_ADD_RECORD, {"seq": self._log(row.kind), **row._asdict()})
        return True

    def _messages(self, copies: list[MessageRow], counts: Counter[str]) -> None:
        if any(copy.at is None for copy in copies):
            latest = queries.latest_time(self._connection)
            copies = [copy._replace(at=latest) if copy.at is None else copy for copy in copies]
        for copy in copies:
            counts[self._message(copy)] += 1

    def _message(self, copy: MessageRow) -> str:
        found = queries.stored_row(self._connection, copy.channel, copy.id)
        if found is None:
            result = outcome(None, copy)
            self._connection.execute(_ADD_MESSAGE, {"seq": self._log(LOGGED[result]), **copy._asdict()})
            return result
        seq, held = found
        merged = merge_messages(held, copy)
        if merged != held:
            self._connection.execute(SET_MESSAGE, {"target": seq, **merged._asdict()})
            participants.keep(self._connection, participants.lost([(held.channel, held.body, merged.body)]))
            answers.shield(self._connection, [(seq, held.body, merged.body)])
        result = outcome(held, merged)
        if result in LOGGED:
            self._log(LOGGED[result], seq)
        return result

    def _log(self, kind: str, ref: int | None = None) -> int:
        """Log a change to the row `ref`, or else a new row, whose `seq` this returns."""
        self._connection.execute(_LOG, self._entry(kind, ref))
        return self._position

    def _entry(self, kind: str, ref: int | None) -> dict[str, Any]:
        self._position += 1
        return {"position": self._position, "kind": kind, "ref": ref or self._position}


def _merged_profile(kind: str, held: Stamped, bodies: list[str], now: int | None) -> dict[str, str]:
    if now is None:
        # A live change must win even over an export from a clock that runs ahead.
        now = max([micros(datetime.now(UTC)), *held.stamps.values()])
    for body in bodies:
        held = merge_profiles(held, body, now=now)
    return {"body": encode(decode(TYPES[kind], json.dumps(held.fields))), "stamps": json.dumps(held.stamps)}
