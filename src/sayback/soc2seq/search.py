"""Decoding: beam search inside a trie (Smart Reply), free beam search (Soc2Seq) and plain scoring."""

import heapq
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from sayback.arrays import Floats, Ints
from sayback.errors import SaybackError
from sayback.models.runtime import onnxruntime
from sayback.soc2seq.lexicon import END, UNKNOWN, Lexicon
from sayback.soc2seq.trie import Trie

MAX_BEAM = 1_000
MAX_GENERATED_TOKENS = 100
_SCORED_AT_ONCE = 256
_FIRST = np.zeros(1, np.int64)


class EncodedPost:
    """One post as the encoder has read it for one replier, ready to be answered any number of times."""

    def __init__(
        self,
        lexicon: Lexicon,
        decoder: onnxruntime.InferenceSession,
        context: dict[str, Floats],
        state: Floats,
    ) -> None:
        self._lexicon = lexicon
        self._decoder = decoder
        self._context = context
        self._state = state

    def search(
        self, trie: Trie, *, beam: int = 16, count: int = 16, also: Sequence[int] = ()
    ) -> dict[int, float]:
        """Log P(reply and its end), by index, for the replies that the beam finishes and for `also`.

        A prefix is dropped once it can no longer lead to one of the `count` best replies.
        """
        wanted = list(zip_longest(*(trie.paths[index] for index in also)))
        found: dict[int, float] = {}
        nodes: Ints = _FIRST
        rows: Ints = _FIRST
        scores: Floats = np.zeros(1, np.float32)
        state = self._state
        while len(nodes):
            log_probs, state = self._step(trie.words[nodes], rows, state)
            for node, score in zip(nodes.tolist(), (scores + log_probs[:, END]).tolist(), strict=True):
                for index in trie.endings.get(node, ()):
                    found[index] = score
            children, parents = trie.children(nodes)
            scores = scores[parents] + log_probs[parents, trie.words[children]] + trie.shares[children]
            keep = np.zeros(len(children), np.bool_)
            keep[_best(scores, beam)] = True
            if len(found) >= count:
                keep &= scores > sorted(found.values())[-count]
            if wanted:
                keep[children.searchsorted([node for node in wanted.pop(0) if node is not None])] = True
            nodes, rows, scores = children[keep], parents[keep], scores[keep]
        return found

    def score(self, replies: Sequence[tuple[str, ...]]) -> Floats:
        """Log P(reply and its end) for every one of the replies."""
        scores = np.empty(len(replies), np.float32)
        for start in range(0, len(replies), _SCORED_AT_ONCE):
            trie = Trie(replies[start : start + _SCORED_AT_ONCE], self._lexicon)
            for index, score in self.search(trie, beam=0, also=range(len(trie))).items():
                scores[start + index] = score
        return scores

    def word_log_probs(self, reply: Sequence[str]) -> Floats:
        """For each word and then the end, as perplexity counts them: all unknown words are one word."""
        ids = np.array([END, *self._lexicon.reply_ids(reply), END])
        feed = {"words": ids[:-1, None], "rows": _FIRST, "state": self._state, **self._context}
        log_probs: Floats = self._decoder.run(["log_probs"], feed)[0][np.arange(len(ids) - 1), 0, ids[1:]]
        return log_probs

    def generate(self, *, beam: int = 200, max_tokens: int = 20, count: int = 10) -> list[tuple[str, float]]:
        """The `count` likeliest replies in any words that the model can write, with their log P."""
        if not (1 <= beam <= MAX_BEAM and 1 <= max_tokens <= MAX_GENERATED_TOKENS and count >= 1):
            raise SaybackError(
                f"Cannot generate {count} replies of {max_tokens} tokens with a beam of {beam}. Ask for "
                f"1 or more replies, 1 to {MAX_GENERATED_TOKENS} tokens and a beam of 1 to {MAX_BEAM}."
            )
        best: list[tuple[str, float]] = []
        prefixes: list[tuple[str, ...]] = [()]
        words: Ints = np.array([END])
        rows: Ints = _FIRST
        scores: Floats = np.zeros(1, np.float32)
        state = self._state
        for length in range(max_tokens + 1):
            log_probs, state = self._step(words, rows, state)
            totals = scores[:, None] + log_probs
            if length:
                ended = zip(map(" ".join, prefixes), totals[:, END].tolist(), strict=True)
                best = heapq.nlargest(count, [*best, *ended], key=lambda reply: reply[1])
            totals[:, [END, UNKNOWN]] = -np.inf
            hopeful = np.flatnonzero(totals > (best[-1][1] if len(best) == count else -np.inf))
            if not len(hopeful):
                break
            rows, words = np.divmod(hopeful[_best(totals.ravel()[hopeful], beam)], totals.shape[1])
            scores = totals[rows, words]
            prefixes = [(*prefixes[r], self._lexicon.words[w]) for r, w in zip(rows, words, strict=True)]
        return best

    def _step(self, words: Ints, rows: Ints, state: Floats) -> tuple[Floats, Floats]:
        """Feed each word to the hypothesis in that row of `state`."""
        feed = {"words": words[None], "rows": rows, "state": state, **self._context}
        log_probs, state = self._decoder.run(["log_probs", "next_state"], feed)
        return log_probs[0], state


def _best(scores: Floats, count: int) -> Ints:
    return np.arange(len(scores)) if len(scores) <= count else (-scores).argpartition(count)[:count]
