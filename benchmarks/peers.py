"""Sayback beside its peers, on the same messages and the same cores.

All learn from a corpus's oldest 90% and are asked about the rest. None learns meanwhile.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import graph
from benchmarks.contest import FAILURES, Contest, compete, paragraphs, prepare
from benchmarks.corpus import Corpus, add_corpus_options, corpus_and_home
from benchmarks.processes import Json, write_json
from benchmarks.reporting import WORK, absolute, parser_for, publish, say, start
from benchmarks.sections import completion, replies, routing

_SECTIONS = {"replies": replies.contest, "completion": completion.contest, "routing": routing.contest}


def _options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add_corpus_options(parser, optional=True)
    add = parser.add_argument
    add("--sections", nargs="+", choices=list(_SECTIONS), default=list(_SECTIONS))
    add("--only", nargs="+", default=[""], metavar="NAME", help="the contenders whose names start so")
    add("--graph", nargs=2, type=absolute, metavar=("EDGES", "LABELS"), help="also compare graph embedding")
    add("--replies", type=int, default=2_000, help="the most replies asked about")
    add("--completion", type=int, default=300, help="the most messages typed")
    add("--routing", type=int, default=2_000, help="the most messages routed")
    add("--walks", type=int, default=10, help="from each node of the graph")
    add("--seconds", type=float, default=300, help="each contender stops answering after this long")
    add("--peers", type=absolute, default=WORK / "peers", help="for the peers' environments and models")
    add("--prepare", action="store_true", help="only install and train, which a busy machine can do")
    options = start(parser)
    if not (options.corpus or options.graph):
        parser.error("Give a corpus, --graph or both.")
    return options


def hold(contest: Contest, corpus: Corpus, options: argparse.Namespace) -> bool:
    """Returns whether every contender finished. The answers are saved too, after each contender."""
    results: dict[str, Json] = {}
    file = options.work / contest.title.lower()
    chosen = tuple(name.lower() for name in options.only)
    for contender in (each for each in contest.contenders if each.name.lower().startswith(chosen)):
        try:
            python, job = prepare(contender, options.peers, corpus.digest)
            if options.prepare:
                continue
            job |= {"cases": contest.cases, "seconds": options.seconds}
            results[contender.name] = compete(contender, python, job)
        except FAILURES as error:
            say(f"{contender.name} failed: {error}")
            results[contender.name] = {"failed": str(error).rstrip(".")}
        write_json(file.with_suffix(".json"), {"cases": contest.cases, "results": results})
    if not options.prepare:
        publish(
            file.with_suffix(".md"), *paragraphs(contest, results), f"{corpus.description} Intervals are 95%."
        )
    return not any("failed" in result for result in results.values())


def hold_all(options: argparse.Namespace, scratch: Path) -> list[bool]:
    corpus, home = corpus_and_home(options, scratch)
    finished = []
    for name in options.sections:
        try:
            finished.append(hold(_SECTIONS[name](corpus, home, getattr(options, name)), corpus, options))
        except FAILURES as error:
            publish(options.work / f"{name}.md", f"## {name.title()}", f"Failed: {error}")
            finished.append(False)
    return finished


def main() -> None:
    options = _options()
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        finished = hold_all(options, Path(scratch)) if options.corpus else []
    if options.graph and not options.prepare:
        report = options.work / "graph.md"
        finished.append(
            graph.compare(*options.graph, walks=options.walks, peers=options.peers, report=report)
        )
    sys.exit(not all(finished))


if __name__ == "__main__":
    main()
