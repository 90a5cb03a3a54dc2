"""An operator's own replies, offered for messages like the examples that came with them."""

import numpy as np

from sayback.arrays import Floats
from sayback.community.decisions import Decisions
from sayback.reply.answer import Suggestion
from sayback.reply.precedents import Embed
from sayback.text.prepare import prepare

_LIKE = 0.6
# A second saved reply is offered only if it fits nearly as well as the best.
_MARGIN = 0.1


class SavedReplies:
    def __init__(self, decisions: Decisions, embed: Embed) -> None:
        self._replies = [
            (
                reply.text,
                decisions.moved.get(phrase, reply.intent),
                np.array([embed(prepare(example)) for example in reply.examples]),
            )
            for phrase, reply in decisions.saved.items()
            if reply.examples
        ]

    def matching(self, vector: Floats) -> list[Suggestion]:
        """Best first, and one for each intent."""
        scored = [
            Suggestion(text, "saved", intent, min(float((examples @ vector).max()), 1.0))
            for text, intent, examples in self._replies
        ]
        scored.sort(key=lambda suggestion: -suggestion.score)
        by_intent: dict[str, Suggestion] = {}
        for suggestion in scored:
            if suggestion.score >= max(_LIKE, scored[0].score - _MARGIN):
                by_intent.setdefault(suggestion.intent, suggestion)
        return list(by_intent.values())
