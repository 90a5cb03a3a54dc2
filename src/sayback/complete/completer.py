"""Answers a keystroke."""

from collections.abc import Callable
from itertools import takewhile

from sayback.complete import phrases
from sayback.complete.answer import Completions, Scene
from sayback.complete.draft import Draft
from sayback.complete.memory import Memory
from sayback.complete.prior import Prior
from sayback.complete.recent import Recent
from sayback.complete.tuning import Tuning
from sayback.complete.words import LONGEST_WORD, Head, ends_sentence, folded, is_unspaced, unfinished
from sayback.text.canonical import canonical
from sayback.text.language_model import LanguageModel
from sayback.text.profanity import is_profane
from sayback.text.tokens import words

_MOST_DRAFTS = 16
_SENSITIVE_CHARACTERS = 300


class Completer:
    """Without a language model it runs as `lite`. Not safe to share between threads."""

    def __init__(self, memory: Memory, tuning: Tuning, *, is_sensitive: Callable[[str], bool]) -> None:
        self.memory, self.tuning = memory, tuning
        self.prior: Prior | None = None
        self._is_sensitive = is_sensitive
        self._drafts: Recent[Scene, Draft] = Recent(_MOST_DRAFTS)
        self._revision = memory.revision

    def use(self, model: LanguageModel | None) -> None:
        if model is None:
            self.prior = None
        elif self.prior is None:
            self.prior = Prior(model, self.memory.corpus.vocabulary)

    def complete(self, text: str, scene: Scene, *, profanity: bool = False) -> Completions:
        typed = unfinished(text)
        if len(typed) > LONGEST_WORD:
            return Completions(lite=self.prior is None)
        draft = self._draft(scene)
        before = text[: len(text) - len(typed)]
        head = draft.head(before)
        best, offered = draft.offers(head, typed, self.prior, profanity=profanity)
        can_follow = bool(typed) or not before or before[-1].isspace() or is_unspaced(before[-1])
        phrase = self._phrase(draft, head, phrases.Step(*best), typed) if best and can_follow else None
        return Completions(offered, phrase, lite=self.prior is None, typed=typed)

    def _phrase(self, draft: Draft, head: Head, first: phrases.Step, typed: str) -> str | None:
        if not draft.screen.key(first.word).startswith(folded(typed)):
            return None  # Appending cannot mend a slip.
        steps = phrases.extend(draft, head, first, self.memory.names, threshold=self.tuning.phrase_threshold)
        if not steps:
            return None
        whole = phrases.written(draft, head, steps, typed)
        if folded(whole[: len(typed)]) != folded(typed) or is_profane(whole):
            return None
        if self._spells_blocked_reply(head, whole):
            return None
        texts = [
            f"{head.text[-_SENSITIVE_CHARACTERS:]} {whole}",
            *(text for _, text in draft.screen.turns[-1:]),
        ]
        return None if any(map(self._is_sensitive, texts)) else whole[len(typed) :]

    def _spells_blocked_reply(self, head: Head, phrase: str) -> bool:
        """Whether the phrase ends a blocked reply, or holds one. One word counts only as a whole sentence."""
        if not self.memory.blocked:
            return False
        begun = list(takewhile(lambda each: not ends_sentence(each), reversed(head.spellings)))
        before = words(" ".join(reversed(begun)))
        said = [*before, *words(phrase)]
        spans = (said[start:end] for end in range(len(before) + 1, len(said) + 1) for start in range(end - 1))
        return not self.memory.blocked.isdisjoint([*map(" ".join, spans), canonical(" ".join(said))])

    def _draft(self, scene: Scene) -> Draft:
        if self._revision != self.memory.revision:
            self._revision = self.memory.revision
            self._drafts.clear()
        draft = self._drafts.pop(scene, None) or Draft(scene, self.memory, self.tuning)
        self._drafts[scene] = draft
        return draft
