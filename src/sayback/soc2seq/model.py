"""A trained Soc2Seq model: two ONNX graphs, the lexicon, and the vectors of people and places."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Floats, has_part, load_part, save_part
from sayback.models.encoder import open_graph
from sayback.soc2seq.lexicon import UNKNOWN, Lexicon, Persona
from sayback.soc2seq.people import fold_in
from sayback.soc2seq.search import EncodedPost
from sayback.soc2seq.trie import Trie

_PART = "soc2seq"
_HALVES = ("encoder", "decoder")


class Soc2Seq:
    """Safe to share between threads.

    `tables` holds "people", the part of their vectors that came from the "graph", and "places0" to
    "places2". Row 0 of each stands for anyone or anywhere unknown; `people` names the rows after it.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        people: Sequence[str],
        tables: Mapping[str, Floats],
        graphs: Mapping[str, bytes],
    ) -> None:
        self.lexicon = lexicon
        self._rows = {person: row for row, person in enumerate(people, 1)}
        self._tables = tables
        self._graphs = graphs
        self._encoder, self._decoder = (open_graph(graphs[half]) for half in _HALVES)
        self._encoded = [output.name for output in self._encoder.get_outputs()]

    @staticmethod
    def is_in(folder: Path) -> bool:
        return has_part(folder, _PART)

    @classmethod
    def load(cls, folder: Path) -> Self:
        tables, facts = load_part(folder, _PART)
        graphs = {half: (folder / f"{_PART}-{half}.onnx").read_bytes() for half in _HALVES}
        return cls(Lexicon(**facts["lexicon"]), facts["people"], tables, graphs)

    def save(self, folder: Path) -> None:
        for half, graph in self._graphs.items():
            (folder / f"{_PART}-{half}.onnx").write_bytes(graph)
        facts = {"lexicon": asdict(self.lexicon), "people": list(self._rows)}
        save_part(folder, _PART, self._tables, facts)

    def knows(self, reply: Sequence[str]) -> bool:
        """Whether the model can write every word. It scores any other word as a typical rare one."""
        return UNKNOWN not in self.lexicon.reply_ids(reply)

    def trie(self, replies: Sequence[tuple[str, ...]]) -> Trie:
        return Trie(replies, self.lexicon)

    def read(self, post: str, poster: Persona, replier: Persona, earlier: str = "") -> EncodedPost:
        """`post` and `earlier`, the turn before it, are prepared texts."""
        feed = {
            "words": np.array(self.lexicon.post_ids(post, earlier))[:, None],
            "poster": self._vector(poster),
            "replier": self._vector(replier),
        }
        context = dict(zip(self._encoded, self._encoder.run(self._encoded, feed), strict=True))
        state = context.pop("next_state")
        return EncodedPost(self.lexicon, self._decoder, context, state)

    def _vector(self, persona: Persona) -> Floats:
        rows = self.lexicon.place_rows(persona.place)
        place = [self._tables[f"places{level}"][row] for level, row in enumerate(rows)]
        return np.concatenate([self._person(persona), *place], dtype=np.float32)

    def _person(self, persona: Persona) -> Floats:
        row = self._rows.get(persona.person or "", 0)
        vector: Floats = self._tables["people"][row]
        # A newcomer stands where their neighbours do in the graph, but has not their turns of phrase.
        folded = None if row else fold_in(persona.neighbours, self._rows, self._tables["graph"])
        return vector if folded is None else vector + folded
