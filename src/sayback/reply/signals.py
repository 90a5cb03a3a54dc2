"""The evidence for every reply in the catalogue, short of the LSTM's, as one array for each signal."""

from dataclasses import dataclass

import numpy as np

from sayback.arrays import Bools, Floats
from sayback.reply.catalogue import Catalogue, Columns
from sayback.reply.habits import Column, Uses, faded, lean_on
from sayback.reply.memory import Memory
from sayback.reply.precedents import KEPT
from sayback.reply.question import Question
from sayback.reply.wording import Kind, phrase_of

_COMMUNITY_SAY = 0.01
_COMMUNITY_USES = 30_000
# Openers are much like whole replies, so they lend them some weight.
_OPENER = 0.2


@dataclass(frozen=True, slots=True)
class Evidence:
    signals: dict[str, Floats]
    # Whether the user has written each reply, and whether they have to this recipient.
    written: Bools
    written_to: Bools
    # How many replies the user has on record, and how many speak for this conversation in all.
    experience: int
    familiarity: float
    # How far like messages agree on each reply, from 0 to 1.
    recalled: Floats


def gather(question: Question, kind: Kind, catalogue: Catalogue, memory: Memory) -> Evidence:
    habits, columns = memory.habits, catalogue.columns
    kinds = (Kind.REPLY, Kind.TAP) if kind == Kind.REPLY else (Kind.OPENER, Kind.REPLY, Kind.TAP)

    def count(uses: Uses, half_life: float) -> Floats:
        return columns.count(*faded(uses[Column.PHRASE], half_life))

    def by_intent(values: Floats) -> Floats:
        totals: Floats = np.bincount(columns.intents, values).astype(np.float64).take(columns.intents)
        return totals

    def within_intent(prior: Floats, counts: Floats, strength: float) -> Floats:
        shares: Floats = (counts + strength * prior) / (by_intent(counts) + strength)
        return shares

    recent = habits.uses.newest(_COMMUNITY_USES)
    weights = np.array([1 if each in kinds else _OPENER * (each == Kind.OPENER) for each in Kind])
    usual = columns.count(recent[Column.PHRASE], weights[recent[Column.KIND]])
    usual += columns.head_start
    usual /= usual.sum()
    usual_intent = by_intent(usual)

    own = habits.uses.where(Column.AUTHOR, habits.number(question.user))
    own_words = own.where(Column.KIND, Kind.REPLY, Kind.OPENER, Kind.REMARK, Kind.TAP)
    own_answers = own.where(Column.KIND, *kinds)
    recipient = habits.number(question.recipient)
    here = recent.where(Column.CHANNEL, habits.number(question.scene.channel)).where(Column.KIND, *kinds)
    latest = recent.newest(2 * KEPT).where(Column.KIND, *kinds)

    person = lean_on(usual, count(own_answers, 400), 20)
    wording = within_intent(usual / usual_intent, count(own_words, 150), 1.5)
    wording_to = within_intent(wording, count(own_words.where(Column.RECIPIENT, recipient), 50), 1.5)
    likeness = memory.precedents.likeness(question.vector, latest[Column.PROMPT])
    recalled = columns.count(latest[Column.PHRASE], likeness)
    is_own = latest[Column.AUTHOR] == habits.number(question.user)
    own_recalled = columns.count(latest[Column.PHRASE], likeness * is_own)
    written = own.where(Column.KIND, Kind.REPLY, Kind.OPENER, Kind.REMARK)
    if question.scene.is_mail:
        written = written.where(Column.IS_MAIL, True)
    written_to = written.where(Column.RECIPIENT, recipient)
    ever_written = columns.count(written[Column.PHRASE]) > 0

    ratios = {
        "popularity": usual,
        "bank": _bank_ratios(question, columns, usual, usual_intent),
        "precedent": lean_on(usual, recalled, 1.5) / usual,
        "own_precedent": lean_on(person, own_recalled, 1.0) / person,
        "channel": lean_on(usual, count(here, 500), 100) / usual,
        "trend": lean_on(usual, count(latest, 400), 100) / usual,
        "person": person / usual,
        "lately": lean_on(person, count(own_answers, 20), 8) / person,
        "recipient": lean_on(person, count(own_answers.where(Column.RECIPIENT, recipient), 100), 10) / person,
        "person_intent": by_intent(lean_on(usual, count(own_words, 400), 20)) / usual_intent,
        "wording": wording * usual_intent / usual,
        "wording_to": wording_to / wording,
    }
    # NumPy's logarithm is several times quicker in single precision.
    signals: dict[str, Floats] = {name: np.log(ratio.astype(np.float32)) for name, ratio in ratios.items()}
    signals |= _on_screen(question, catalogue)
    is_within = bool(len(own)) or _is_within(question, memory)
    # Mail wants the formal wording, and a stranger the plain one rather than this community's favourite.
    register = columns.formal if question.scene.is_mail else columns.plain & (not is_within)
    signals |= {
        "length": columns.lengths,
        "register": register.astype(np.float64),
        "ever_written": ever_written.astype(np.float64),
    }
    return Evidence(
        signals=signals,
        written=ever_written,
        written_to=columns.count(written_to[Column.PHRASE]) > 0,
        experience=len(own_answers),
        familiarity=len(own_answers) + len(here) + _COMMUNITY_SAY * len(recent) * is_within,
        recalled=recalled / (recalled.sum() + 1),
    )


def bank_intents(question: Question, intents: int) -> Floats:
    """The starter bank's chance for each intent, with none for those that it does not know."""
    chances = np.zeros(intents)
    chances[: len(question.reading.intents)] = question.reading.intents
    return chances


def _is_within(question: Question, memory: Memory) -> bool:
    """A message with no channel and from nobody known may have been pasted in from anywhere."""
    people = (question.user, *(turn.author for turn in question.scene.turns))
    return bool(question.scene.channel) or any(memory.names.knows(person) for person in people if person)


def _bank_ratios(question: Question, columns: Columns, usual: Floats, usual_intent: Floats) -> Floats:
    """The bank has never heard of a discovered intent, so it judges one by its polarity alone."""
    bank = bank_intents(question, len(columns.intent_names))
    chances = bank[columns.intents] * usual / usual_intent
    sides = columns.polarities + 1
    by_polarity = (np.bincount(sides, chances) / np.maximum(np.bincount(sides, usual), 1e-9))[sides]
    is_discovered = columns.intents >= len(question.reading.intents)
    guess = by_polarity * np.where(columns.polarities == 0, 0.15, 0.4)
    ratios: Floats = np.where(is_discovered, guess, chances / usual) + max(1 - float(bank.sum()), 0.02)
    return ratios


def _on_screen(question: Question, catalogue: Catalogue) -> dict[str, Floats]:
    """People return a "hi" in kind, and seldom repeat their own last "ok"."""
    scene, intents = question.scene, catalogue.columns.intents
    signals: dict[str, Floats] = {name: np.zeros(len(intents)) for name in ("echo", "echo_intent", "repeat")}
    for at, (turn, text) in enumerate(zip(scene.turns, scene.texts, strict=True)):
        if (row := catalogue.rows.get(phrase_of(text[:100]))) is None:
            continue
        if turn.author == question.user:
            signals["repeat"][row] = 1
        elif at >= len(scene.turns) - 2:
            signals["echo"][row] = 1
            signals["echo_intent"][intents == intents[row]] = 1
    return signals
