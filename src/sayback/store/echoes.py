"""Takes an erased message's words out of feedback, reviews and other people's messages."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, false, or_, select

from sayback.events import Channel, Feedback, Review, Shown
from sayback.message import Message
from sayback.store import queries, supplies
from sayback.store.live import SET_MESSAGE, SET_RECORD, Writer
from sayback.store.queries import IS_LIVE
from sayback.store.quotations import CUT, Originals, Placed, Shared, place
from sayback.store.rows import KINDS, batches, decode, encode, message_row
from sayback.store.tables import log, messages, records
from sayback.store.witnesses import Witnesses
from sayback.text.tokens import NAME, words

# Whether a text ships with the product, and so is nobody's words.
IsBuiltIn = Callable[[str], bool]
Going = ColumnElement[bool]

_FEW = 20
_PLAIN = re.compile("[a-z0-9]+")


class Suspects(NamedTuple):
    """The messages that quoted what is going, when the log stood at `position`."""

    position: int
    seqs: list[int]
    shared: Shared


def find_quotations(connection: Connection, going: Going) -> Suspects:
    """This reads every message, so it is done before the write lock is taken."""
    witnesses = Witnesses(queries.all_of(connection, Channel), queries.alias_map(connection))
    originals = _originals(connection, going, Shared(witnesses))
    seqs = originals.weigh(lambda: _read(connection, _staying(going))) if originals else []
    return Suspects(queries.position(connection), seqs, originals.shared)


def cut_quotations(connection: Connection, going: Going, suspects: Suspects) -> None:
    if not (originals := _originals(connection, going, suspects.shared)):
        return
    newer = connection.scalars(select(log.c.ref).where(log.c.position > suspects.position)).all()
    changed = []
    for page in batches(sorted({*suspects.seqs, *newer})):
        for row in connection.execute(
            select(messages).where(messages.c.seq.in_(page), _staying(going))
        ).all():
            message = decode(Message, row.body)
            if (cut := originals.cut_from(message, place(message, row.at, row.seq))) is not message:
                kept = message_row(cut, at=row.at, stamps=row.stamps)
                connection.execute(SET_MESSAGE, {"target": row.seq, **kept._asdict()})
                changed.append((row.seq, "edit"))
    for seq, channel in queries.with_seq(connection, Channel):
        if (kept_channel := without_subject(channel, originals)) is not channel:
            connection.execute(SET_RECORD, {"target": seq, "body": encode(kept_channel)})
            supplies.flatten(connection, seq)
            changed.append((seq, KINDS[Channel]))
    Writer(connection).restate(changed)


def without_subject(channel: Channel, originals: Originals) -> Channel:
    """A mail thread is named after its first mail."""
    return replace(channel, name=CUT) if originals.is_subject(channel.channel, channel.name) else channel


def blank_feedback(connection: Connection, going: Going, is_built_in: IsBuiltIn) -> None:
    """Blank each shown text that is the whole or the start of a message that is about to go."""
    feedback = queries.with_seq(connection, Feedback)
    erased = _begun_by((message for _, _, message in _read(connection, going)), _shown_in(feedback))
    _blank(connection, feedback, {text for text in erased if not is_built_in(text)})


def blank_feedback_of_deleted(connection: Connection, gone: list[Message], is_built_in: IsBuiltIn) -> None:
    """The same for messages that were deleted or edited, unless a stored message begins so too."""
    query = select(records.c.seq, records.c.body).filter_by(kind=KINDS[Feedback])
    query = query.where(records.c.body.is_not(None))
    if connection.execute(query.limit(1)).first() is None:
        return
    if len(gone) <= _FEW:
        first_words = {said[0] for message in gone for said in _readings(message)}
        query = query.where(or_(false(), *(_may_hold(records, word) for word in first_words)))
    feedback = [(seq, decode(Feedback, body)) for seq, body in connection.execute(query)]

    def is_still_said(text: str) -> bool:
        holders = _read(connection, _may_hold(messages, max(words(text), key=len)))
        return bool(_begun_by((message for _, _, message in holders), {text}))

    echoes = _begun_by(gone, _shown_in(feedback))
    _blank(connection, feedback, {text for text in echoes if not (is_built_in(text) or is_still_said(text))})


def _may_hold(table: Table, word: str) -> ColumnElement[bool]:
    """A quick sieve. A database may know the case of ASCII letters alone, so the others are left out."""
    letters = max(_PLAIN.findall(word), key=len, default="")
    if not letters:
        spellings = {word, word.capitalize(), word.upper()}
        return or_(*(table.c.body.contains(each, autoescape=True) for each in spellings))
    return table.c.body.icontains(letters)


def _shown_in(feedback: list[tuple[int, Feedback]]) -> set[str]:
    """A discovered intent is named after a reply, so its name can be an echo too."""
    return {text for _, each in feedback for shown in each.shown for text in (shown.text, shown.intent or "")}


def _begun_by(sayers: Iterable[Message], texts: set[str]) -> set[str]:
    """Those of the texts that are the whole or the start of one of the messages."""
    said_by = {text: tuple(words(text)) for text in texts}
    wanted = set(said_by.values()) - {()}
    lengths, found = set(map(len, wanted)), set[tuple[str, ...]]()
    for message in sayers if wanted else ():
        for said in _readings(message):
            found.update(wanted.intersection(said[:length] for length in lengths))
        if found == wanted:
            break
    return {text for text, said in said_by.items() if said in found}


def _blank(connection: Connection, feedback: list[tuple[int, Feedback]], erased: set[str]) -> None:
    def blanked(shown: Shown) -> Shown:
        text = "" if shown.text in erased else shown.text
        return Shown(text=text, intent=None if shown.intent in erased else shown.intent)

    for seq, each in feedback:
        if (kept := replace(each, shown=tuple(map(blanked, each.shown)))) != each:
            connection.execute(SET_RECORD, {"target": seq, "body": encode(kept)})


def drop_reviews(connection: Connection, going: Going, is_built_in: IsBuiltIn) -> None:
    """A review loses what it took from a message that is going, unless a message that stays has it too.

    One that came before the message is the operator's own wording, which somebody then used.
    """
    reviews = queries.with_seq(connection, Review)
    reviewed: dict[str, int] = {}
    for seq, review in reviews:
        for text in review.reply, review.intent or "", *review.examples:
            reviewed.setdefault(text, seq)
    held = _first_holders(connection, going, reviewed)
    erased = {text for text, seq in held.items() if seq < reviewed[text] and not is_built_in(text)}
    erased -= _first_holders(connection, _staying(going), erased).keys()
    for seq, review in reviews:
        examples = tuple(example for example in review.examples if example not in erased)
        kept = replace(review, examples=examples, intent=None if review.intent in erased else review.intent)
        if review.reply in erased or kept != review:
            connection.execute(
                SET_RECORD, {"target": seq, "body": None if review.reply in erased else encode(kept)}
            )


def _first_holders(connection: Connection, which: Going, texts: Iterable[str]) -> dict[str, int]:
    """For each text whose words stand together in one of these messages, the first such message."""
    wanted = {
        text: _spaced(said) for text in texts if (said := [w for w in words(text) if w not in ("@", NAME)])
    }
    found: dict[str, int] = {}
    for seq, _, message in _read(connection, which) if wanted else ():
        said_here = "\n".join(map(_spaced, _readings(message)))
        found |= {text: seq for text, run in wanted.items() if text not in found and run in said_here}
        if len(found) == len(wanted):
            break
    return found


def _spaced(said: Iterable[str]) -> str:
    return f" {' '.join(said)} "


def _readings(message: Message) -> set[tuple[str, ...]]:
    """Suggestions are cut from prepared text, which starts after any greeting or quotation."""
    from sayback.text.prepare import prepare_turn

    return {tuple(words(message.text)), tuple(words(prepare_turn(message)))} - {()}


def _originals(connection: Connection, going: Going, shared: Shared) -> Originals:
    originals = Originals(shared)
    for _, at, message in _read(connection, going):
        originals.add(message, at)
    return originals


def _staying(going: Going) -> Going:
    return going.is_not(True) & IS_LIVE


def _read(connection: Connection, which: Going) -> Iterator[Placed]:
    query = select(messages.c.at, messages.c.body).where(which, IS_LIVE)
    for page in queries.pages(connection, query, messages.c.seq):
        for at, body, seq in page:
            message = decode(Message, body)
            yield seq, place(message, at, seq), message
