"""Answers a request: reads it, decides whether to speak, and puts three replies in the user's voice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayback.arrays import Floats
from sayback.events import Review
from sayback.message import Location, Turn
from sayback.progress import SILENT, Progress
from sayback.reply.answer import Silence, Suggestion, Suggestions
from sayback.reply.catalogue import Catalogue
from sayback.reply.choosing import COUNT, Method, beliefs, choose
from sayback.reply.memory import Memory
from sayback.reply.models import Models
from sayback.reply.precedents import Embed
from sayback.reply.question import Question
from sayback.reply.ranking import Ranker, Shortlist
from sayback.reply.rates import Count
from sayback.reply.reactions import reactions
from sayback.reply.review import Decisions
from sayback.reply.saved import SavedReplies
from sayback.reply.scene import Scene
from sayback.reply.starter.bank import load_bank
from sayback.reply.starter.situations import Reading, load_situation_model
from sayback.reply.trigger import trigger_numbers
from sayback.reply.voice import Voice
from sayback.reply.weights import Weights, chance, logit
from sayback.reply.wording import Kind
from sayback.social.pairs import Exchange
from sayback.text.canonical import are_alike
from sayback.text.pretrained import ENGLISH, load_encoder
from sayback.text.sensitive import is_plainly_grave, load_sensitivity

# At the default caution. Each is multiplied by the caution's odds.
_LOW_TRIGGER = 0.08
_CONFIDENT = {Kind.REPLY: 0.12, Kind.OPENER: 0.08}
# Where fewer replies than this are short, people are better helped to start one.
_WORDY = 0.3
_CLEAR = 0.5
_CUT_SHORT = 2_000


@dataclass(frozen=True, slots=True)
class Choice:
    """Catalogue rows, best first, with the chance of each."""

    rows: list[int]
    chances: Floats

    def confidence_signals(self, trigger: float) -> dict[str, float]:
        return {"offered": math.log(max(float(self.chances.sum()), 1e-3)), "trigger": logit(trigger)}


class Replier:
    """Not thread-safe: learning and answering share the memory."""

    def __init__(
        self, models: Models, memory: Memory, *, embed: Embed | None = None, progress: Progress = SILENT
    ) -> None:
        encoder = load_encoder(models.encoder, progress)
        self.models, self.memory = models, memory
        self.catalogue = Catalogue(models.responses, models.matcher, memory.habits)
        self.ranker = Ranker(models, self.catalogue, memory)
        self._embed: Embed = embed or encoder.encode
        self._situations = load_situation_model(encoder, progress)
        self._sensitivity = load_sensitivity(encoder, progress)
        self._saved = SavedReplies(Decisions(), self._embed)
        self._newly_used: dict[str, None] = {}

    def learn(self, exchange: Exchange, *, again: bool = False) -> None:
        for wording in self.memory.learn(exchange, again=again):
            self._newly_used[wording.phrase] = None

    def read_ahead(self, turns: Sequence[Turn]) -> None:
        """Encode the message to be answered, which is a request's largest cost. This alone is thread-safe."""
        self._embed(Scene.of(turns, None).focus)

    def settle(self) -> None:
        """Finish the work that learning left, so that the next request does not wait for it."""
        for phrase in self._newly_used:
            self.catalogue.refresh(phrase, self._embed)
        self._newly_used.clear()
        self.memory.precedents.settle(self._embed)

    def review(self, reviews: Sequence[Review]) -> None:
        decisions = Decisions.of(reviews)
        if decisions != self.catalogue.decisions:
            self.catalogue.decide(decisions)
            self.ranker.plant_tries()
            self._saved = SavedReplies(decisions, self._embed)

    def read(
        self,
        turns: Sequence[Turn],
        *,
        user: str | None = None,
        channel: str | None = None,
        to: Sequence[str] = (),
        location: Location = (),
    ) -> Question:
        self.settle()
        scene = Scene.of(turns, channel)
        focus = scene.focus
        vector = self._embed(focus)
        language = self.memory.language_of(scene.texts, channel)
        reading = self._situations.read(focus, vector)
        if not scene.has_words or (language != "en" and self.models.encoder == ENGLISH):
            reading = Reading(0 * reading.situations, 0 * reading.intents, decision=0.0, clarity=0.0)
        others = (turn.author for turn in reversed(scene.turns) if turn.author != user)
        present = [turn.author for turn in turns if turn.author]
        return Question(
            scene=scene,
            bags=scene.bags(),
            vector=vector,
            language=language,
            reading=reading,
            user=user,
            recipient=scene.sender if scene.sender in to else next(iter(to), None) or next(others, None),
            location=location,
            occasion=self.memory.privacy.occasion(user, channel, to, present),
        )

    def suggest(
        self, question: Question, *, always: bool = False, caution: float = 0.5, profanity: bool = False
    ) -> Suggestions:
        trigger = chance(self.models.tuning.trigger, self.trigger_signals(question))
        if self.is_sensitive(question):
            return Suggestions(trigger=trigger, silence="sensitive")
        is_own = question.user is not None and question.scene.sender == question.user
        emoji = reactions(question, self.models, self.memory.habits, always=always, profanity=profanity)
        answer = Suggestions(trigger=trigger, reactions=() if is_own else tuple(emoji))
        odds = caution / max(1 - caution, 1e-9)
        saved = self._saved.matching(question.vector)
        is_clear = question.reading.clarity >= caution
        kind = self.kind_for(question)
        silence: Silence | None = "own message" if is_own else None
        if kind == Kind.REPLY and trigger < _LOW_TRIGGER * odds and not (is_clear or saved):
            silence = silence or "no short reply expected"
        if silence and not always:
            return replace(answer, silence=silence)

        shortlist = self.ranker.shortlist(question, kind, profanity=profanity)
        choice = self.choose(question, shortlist, self.models.tuning.ranking[kind])
        signals = self.confidence_signals(question, shortlist) | choice.confidence_signals(trigger)
        confidence = chance(self.models.tuning.confidence[kind], signals) if choice.rows else 0.0
        suggestions = _joined(saved, self._written(question, choice, kind))
        offered = np.isin(shortlist.rows, choice.rows)
        # A clear match counts only if its replies are on offer, as they may not be in this language.
        is_sure = (
            (is_clear and shortlist.bank[offered].sum() > 0.1)
            or shortlist.recalled[offered].sum() >= caution
            or confidence >= _CONFIDENT[kind] * odds
        )
        if not self.catalogue.speaking(question.language).any() and not saved:
            silence = "language"
        elif not (saved or (suggestions and is_sure)):
            silence = silence or "unsure"
        shown = suggestions if always or not silence else ()
        return replace(answer, suggestions=shown, show=not silence, confidence=confidence, silence=silence)

    def is_sensitive(self, question: Question) -> bool:
        """Grave news still counts when a lighter line follows it, or when it is in the subject."""
        scene = question.scene
        # Preparing a very long message cuts out its middle, so that is read as it was written.
        run = zip(scene.turns[-len(scene.run) :], scene.run, strict=True)
        texts = [turn.text if len(text) > _CUT_SHORT else text for turn, text in run]
        latest = "\n".join([scene.subject, *texts]).strip()
        earlier = "\n".join(scene.texts[: -len(texts)])
        return is_plainly_grave(earlier) or self._sensitivity.is_sensitive(latest, question.vector)

    def trigger_signals(self, question: Question) -> dict[str, float]:
        scene, rates, network = question.scene, self.memory.rates, self.models.trigger
        signals = {"bias": 1.0, "network": 0.0, "bank": logit(float(question.reading.intents.sum()))}
        if network:
            numbers = trigger_numbers(scene, self.memory)
            signals["network"] = float(network(question.bags, question.vector, numbers)[0])
        return signals | {"usual": logit(rates.share(Count.ANSWERED_BRIEFLY, channel=scene.channel))}

    def choose(
        self, question: Question, shortlist: Shortlist, weights: Weights, method: Method | None = None
    ) -> Choice:
        method = method or Method()
        chances = beliefs(shortlist, weights, question.reading, method)
        phrases = [self.catalogue.responses[row].phrase for row in shortlist.rows.tolist()]
        places = choose(shortlist, chances, phrases, question.reading, method)
        return Choice(shortlist.rows[places].tolist(), chances[places])

    def confidence_signals(self, question: Question, shortlist: Shortlist) -> dict[str, float]:
        rates, user, scene = self.memory.rates, question.user, question.scene
        return {
            "bias": 1.0,
            "stock_share": math.log(rates.share(Count.STOCK_REPLIES, person=user, channel=scene.channel)),
            "short_share": math.log(rates.share(Count.SHORT_REPLIES, person=user, channel=scene.channel)),
            "clarity": question.reading.clarity,
            "experience": math.log1p(shortlist.experience) / 4,
            "in_dialogue": float(any(scene.standing(user)[:2])),
        }

    def kind_for(self, question: Question) -> Kind:
        share = self.memory.rates.share(Count.SHORT_REPLIES, channel=question.scene.channel)
        return Kind.OPENER if share < _WORDY and question.reading.clarity < _CLEAR else Kind.REPLY

    def _written(self, question: Question, choice: Choice, kind: Kind) -> list[Suggestion]:
        where = self.memory.privacy.joined(question.user, question.scene.channel)
        voice = Voice(self.memory, question.user, question.recipient, where, is_mail=question.scene.is_mail)
        return [
            Suggestion(
                voice.write(self.catalogue.responses[row], kind),
                "opener" if kind == Kind.OPENER else "reply",
                self._intent_name(row, question),
                float(score),
            )
            for row, score in zip(choice.rows, choice.chances, strict=True)
        ]

    def _intent_name(self, row: int, question: Question) -> str:
        """A discovered intent is named after one of its replies, which this user may not be allowed."""
        response = self.catalogue.responses[row]
        name = self.catalogue.decisions.intent_of(response)
        founder = self.catalogue.rows.get(name)
        if name in load_bank().intents or founder is None or self.ranker.may_offer(founder, question):
            return name
        return response.phrase


def _joined(saved: list[Suggestion], learned: list[Suggestion]) -> tuple[Suggestion, ...]:
    kept = list(saved)
    for suggestion in learned:
        if not any(suggestion.intent == s.intent or are_alike(suggestion.text, s.text) for s in saved):
            kept.append(suggestion)
    return tuple(kept[:COUNT])
