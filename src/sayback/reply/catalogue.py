"""The response set as arrays to rank over, kept up to date with new uses and an operator's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sayback.arrays import Bools, Floats, Ints, unit
from sayback.community.decisions import Decisions
from sayback.events import Polarity
from sayback.reply.habits import Habits
from sayback.reply.matcher import Matcher
from sayback.reply.precedents import Embed
from sayback.reply.responses import Response, is_reusable, with_usage
from sayback.reply.starter.bank import load_bank
from sayback.reply.wording import first_clause
from sayback.text.canonical import canonical, is_negated
from sayback.text.manners import is_chatty

# What a wording is worth, in uses, before anyone has written it.
_DEFAULT_WORDING = 0.3
_OTHER_WORDING = 0.03


@dataclass(frozen=True, slots=True)
class Columns:
    """One value for each row of the catalogue. The starter bank's intents are numbered first."""

    # The row of each phrase number. The last entry, for any other phrase, is one past the last row.
    rows_of_phrases: Ints
    intents: Ints
    intent_names: list[str]
    polarities: Ints
    head_start: Floats
    lengths: Floats
    allowed: Bools
    shared: Bools
    personal: Bools
    profane: Bools
    formal: Bools
    plain: Bools

    def has_intent(self, names: Sequence[str]) -> Bools:
        is_named = np.zeros(len(self.intent_names), bool)
        is_named[[self.intent_names.index(name) for name in names]] = True
        return is_named.take(self.intents)

    def count(self, phrases: Ints, weights: Floats | None = None) -> Floats:
        """How often each row occurs among these phrase numbers."""
        size = len(self.intents)
        counts = np.bincount(self.rows_of_phrases.take(phrases, mode="clip"), weights, size + 1)
        return counts[:size].astype(np.float64, copy=False)


SIGNS: dict[Polarity, int] = {"positive": 1, "negative": -1, "neutral": 0}


class Catalogue:
    """Rows keep their numbers for good. Those that training saw come first."""

    def __init__(self, responses: Sequence[Response], matcher: Matcher | None, habits: Habits) -> None:
        self.responses = list(responses)
        self.rows = {response.phrase: row for row, response in enumerate(responses)}
        self.keys = matcher.keys if matcher else None
        self.decisions = Decisions()
        self._by_form = {response.form: response for response in reversed(responses)}
        self._matcher = matcher
        self._habits = habits
        self._speaking: dict[str, Bools] = {}

    def decide(self, decisions: Decisions) -> None:
        self.decisions = decisions
        self._changed()

    def refresh(self, phrase: str, embed: Embed) -> None:
        """Take in a new use of a phrase, which may earn it a row."""
        if (row := self.rows.get(phrase)) is not None:
            before = self.responses[row]
            after = self.responses[row] = with_usage(before, self._habits)
            if replace(after, text=before.text) != before:
                self._changed()
        elif is_reusable(phrase, self._habits, has_known_form=canonical(phrase) in self._by_form):
            self._add(with_usage(self._labelled(phrase), self._habits), embed)

    def speaking(self, language: str) -> Bools:
        if language not in self._speaking:
            self._speaking[language] = np.array([language in each.languages for each in self.responses])
        return self._speaking[language]

    @cached_property
    def columns(self) -> Columns:
        responses, decisions = self.responses, self.decisions
        intents = [decisions.intent_of(response) for response in responses]
        numbers = {name: at for at, name in enumerate(dict.fromkeys([*load_bank().intents, *intents]))}
        polarities = {response.intent: SIGNS[response.polarity] for response in reversed(responses)}
        phrases = [self._habits.phrases.add(response.phrase) for response in responses]
        rows_of_phrases = np.full(max(phrases) + 2, len(responses))
        rows_of_phrases[phrases] = np.arange(len(responses))
        return Columns(
            rows_of_phrases=rows_of_phrases,
            intents=np.array([numbers[intent] for intent in intents]),
            intent_names=list(numbers),
            polarities=np.array(
                [
                    SIGNS[response.polarity] if intent == response.intent else polarities.get(intent, 0)
                    for response, intent in zip(responses, intents, strict=True)
                ]
            ),
            head_start=np.array([_DEFAULT_WORDING if r.stock == 0 else _OTHER_WORDING for r in responses]),
            lengths=np.log([response.phrase.count(" ") + 1 for response in responses]),
            allowed=np.array([decisions.allows(response) for response in responses]),
            shared=np.array([r.shared or r.phrase in decisions.approved for r in responses]),
            personal=np.array([response.personal for response in responses]),
            profane=np.array([response.profane for response in responses]),
            plain=np.array([response.stock == 0 for response in responses]),
            formal=np.array([response.formal for response in responses]),
        )

    @cached_property
    def directions(self) -> Floats:
        """A unit vector for each row, close for replies that suit like messages. Empty with no matcher."""
        if self.keys is None:
            return np.zeros((len(self.responses), 0), np.float32)
        return unit(self.keys - self.keys.mean(axis=0))

    @cached_property
    def chatty(self) -> Bools:
        return np.array([is_chatty(response.phrase) for response in self.responses])

    @cached_property
    def well_written(self) -> Bools:
        """The starter bank's wordings that are whole sentences."""
        return np.array([r.stock is not None and (r.formal or r.text[0].isupper()) for r in self.responses])

    @cached_property
    def about_links(self) -> Bools:
        return np.array(["link" in response.phrase for response in self.responses])

    def _labelled(self, phrase: str) -> Response:
        """Until training, a new phrase takes its form's intent, or else its first clause's polarity."""
        form = canonical(phrase)
        response = Response(phrase=phrase, text=phrase, form=form, intent=phrase)
        if known := self._by_form.get(form):
            return replace(response, intent=known.intent, polarity=known.polarity, fit=known.fit)
        start = self._by_form.get(canonical(first_clause(with_usage(response, self._habits).text)))
        if start and is_negated(start.phrase) == is_negated(phrase):
            return replace(response, polarity=start.polarity)
        return response

    def _add(self, response: Response, embed: Embed) -> None:
        self.rows[response.phrase] = len(self.responses)
        self.responses.append(response)
        self._by_form.setdefault(response.form, response)
        if self._matcher and self.keys is not None:
            key = self._matcher.key_for(embed(response.phrase), response.intent)
            self.keys = np.vstack([self.keys, key])
        self._changed()

    def _changed(self) -> None:
        for derived in ("columns", "directions", "chatty", "well_written", "about_links"):
            self.__dict__.pop(derived, None)
        self._speaking.clear()
