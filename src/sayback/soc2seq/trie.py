"""The response set as a prefix tree, laid out so that a whole beam expands in a few array operations."""

from collections.abc import Sequence

import numpy as np

from sayback.arrays import Ints
from sayback.soc2seq.lexicon import END, UNKNOWN, Lexicon


class Trie:
    """Nodes are numbered level by level from the root, 0, so each node's children are consecutive."""

    def __init__(self, replies: Sequence[tuple[str, ...]], lexicon: Lexicon) -> None:
        prefixes = {(), *(reply[: end + 1] for reply in replies for end in range(len(reply)))}
        ordered = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
        nodes = {prefix: node for node, prefix in enumerate(ordered)}
        self.words: Ints = np.array([END, *lexicon.reply_ids([prefix[-1] for prefix in ordered[1:]])])
        # What entering a node costs besides its word's log probability.
        self.shares = np.where(self.words == UNKNOWN, lexicon.unknown_share, 0).astype(np.float32)
        self.endings: dict[int, list[int]] = {}
        for index, reply in enumerate(replies):
            self.endings.setdefault(nodes[reply], []).append(index)
        self.paths = [[nodes[reply[: end + 1]] for end in range(len(reply))] for reply in replies]
        parents = [nodes[prefix[:-1]] for prefix in ordered[1:]]
        self._child_counts = np.bincount(np.array(parents, np.int64), minlength=len(ordered))
        self._children_end = 1 + self._child_counts.cumsum()

    def __len__(self) -> int:
        return len(self.paths)

    def children(self, nodes: Ints) -> tuple[Ints, Ints]:
        """All the children of sorted `nodes`, sorted too, and each one's parent as a position in `nodes`."""
        counts = self._child_counts[nodes]
        parents = np.arange(len(nodes)).repeat(counts)
        return np.arange(len(parents)) + (self._children_end[nodes] - counts.cumsum())[parents], parents
