"""How well and how fast the trie search finds the best reply, as the response set grows.

    python benchmarks/trie_search.py EXPORT [--model FOLDER]

Trains the default model on the oldest 90% of an export, or loads it from FOLDER if an earlier run left
it there. The response sets are the commonest short replies, and the posts come from the newest 10%.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np

from sayback.community.history import History
from sayback.events import Person
from sayback.message import Message
from sayback.soc2seq.evaluation.split import PairSplit, split_history
from sayback.soc2seq.model import Soc2Seq
from sayback.soc2seq.node2vec.embedding import embed_people
from sayback.soc2seq.training.config import preset
from sayback.soc2seq.training.train import train_soc2seq
from sayback.sources import open_export

SIZES = (1_000, 3_000, 10_000)
BEAM = 16
FAVOURITES = 24
SHORT = 8


def read_history(path: Path) -> History:
    with open_export(path) as export:
        records = list(export.records())
    messages = [record for record in records if isinstance(record, Message)]
    messages.sort(key=lambda message: message.time.timestamp() if message.time else 0)
    return History(messages=messages, people=[record for record in records if isinstance(record, Person)])


def train(split: PairSplit) -> Soc2Seq:
    people, cut = embed_people(split.graphs), int(0.95 * len(split.past))
    started = time.process_time()
    trained = train_soc2seq(split.past[:cut], split.past[cut:], people, preset("default", cut))
    trained.catch_up(split.past[cut:])
    print(f"{len(split.past)} pairs, {trained.steps} steps, {time.process_time() - started:.0f} s of CPU")
    return trained.model()


def measure(model: Soc2Seq, split: PairSplit, posts: int) -> None:
    counts = Counter(e.reply for e in split.past if 0 < len(e.reply) <= SHORT and model.knows(e.reply))
    commonest = [reply for reply, _ in counts.most_common(max(SIZES))]
    tries = [model.trie(commonest[:size]) for size in SIZES]
    random = np.random.default_rng(0)
    found, searched, whole = (np.zeros((posts, len(SIZES))) for _ in range(3))
    examples = [split.test[at] for at in random.choice(len(split.test), posts)]
    for row, e in enumerate(examples):
        reading = model.read(e.post, e.poster, e.replier, e.earlier)
        exact = reading.search(tries[-1], beam=0, also=range(len(commonest)))
        for column, trie in enumerate(tries):
            best = max(range(len(trie)), key=exact.__getitem__)
            found[row, column] = best in reading.search(trie, beam=BEAM)
    # The sizes take turns, so that a busy machine slows them all alike.
    for row, e in enumerate(examples):
        for column, trie in enumerate(tries):
            also = random.choice(len(trie), min(FAVOURITES, len(trie)), replace=False).tolist()
            started = time.thread_time()
            reading = model.read(e.post, e.poster, e.replier, e.earlier)
            reading.search(trie, beam=BEAM, also=also)
            between = time.thread_time()
            reading.search(trie, beam=BEAM)
            whole[row, column], searched[row, column] = between - started, time.thread_time() - between
    print(f"replies  words  best found  search p50  read + search with {FAVOURITES} more: p50, p99")
    for column, trie in enumerate(tries):
        p50, p99 = 1e3 * np.percentile(whole[:, column], [50, 99])
        words = np.mean([len(path) for path in trie.paths])
        print(
            f"{len(trie):7}  {words:5.1f}  {found[:, column].mean():10.1%}"
            f"  {1e3 * np.median(searched[:, column]):7.2f} ms  {p50:.2f} ms, {p99:.2f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("export", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--posts", type=int, default=200)
    options = parser.parse_args()
    split = split_history(read_history(options.export), 0.1)
    model = Soc2Seq.load(options.model) if options.model and Soc2Seq.is_in(options.model) else train(split)
    if options.model:
        options.model.mkdir(parents=True, exist_ok=True)
        model.save(options.model)
    measure(model, split, options.posts)


if __name__ == "__main__":
    main()
