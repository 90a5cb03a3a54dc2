"""How quickly `sayback serve` starts and answers over HTTP, and in how much memory.

The requests come from a corpus's newest 10%, and the home is a copy of one that has learned the rest.
"""

import argparse
import gc
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.corpus import add_corpus_options, copy_home, corpus_and_home
from benchmarks.loopback import Connection, free_port, load, request, running
from benchmarks.processes import Json, family, megabytes, timed, wait_until_idle
from benchmarks.reporting import figure, parser_for, percentiles, publish, say, start, table
from benchmarks.sections.scenes import turn_of
from sayback import Sayback
from sayback.community.pairs import Exchange
from sayback.engine.bundle import Bundles
from sayback.models.pretrained import load_encoder
from sayback.reply.dialogue import Dialogue
from sayback.sources.jsonl import to_json

_SAYBACK = [sys.executable, "-m", "sayback"]
_WARM_UP = 32
_Row = dict[str, str]


@dataclass(frozen=True)
class Server:
    process: int
    port: int
    launched: float
    ready_seconds: float


@contextmanager
def launch(home: Path, workers: int = 1) -> Iterator[Server]:
    port, launched = free_port(), perf_counter()
    command = [*_SAYBACK, "serve", "--home", str(home), "--port", str(port), "--workers", str(workers)]
    with running(command, port, "/readyz") as process:
        yield Server(process.pid, port, launched, perf_counter() - launched)


def body_of(reply: Exchange) -> Json:
    message = reply.message
    return {"messages": list(map(turn_of, reply.context)), "user": message.author, "channel": message.channel}


def suggestion(reply: Exchange) -> bytes:
    """`always` rules out the quick answers, in which the server decides to stay quiet."""
    return request("/v1/suggest", body_of(reply) | {"always": True})


def encoded_text(reply: Exchange) -> str:
    return Dialogue.of(reply.context, reply.message.channel).focus


def complete_and_suggest(server: Server, replies: list[Exchange], workers: int) -> float:
    """Returns the seconds from launch until completion had answered."""
    drafts = (body_of(reply) | {"text": " ".join(reply.message.text.split()[:3]) + " "} for reply in replies)
    completions = [request("/v1/complete", draft) for draft in drafts]
    load(server.port, completions[:1], connections=1)
    loaded = perf_counter() - server.launched
    wait_until_idle(server.process)  # Other workers may still be loading.
    load(
        server.port, [*completions, *map(suggestion, replies)], connections=1 if workers == 1 else 8 * workers
    )
    return loaded


def route(server: Server, replies: list[Exchange], workers: int) -> float:
    """Returns the seconds that the slowest request took, which is the one that loaded routing."""
    bodies = ({"text": reply.message.text, "channel": reply.message.channel} for reply in replies)
    requests = [request("/v1/route", body) for body in bodies]
    return max(load(server.port, requests, connections=1 if workers == 1 else 8 * workers)) / 1_000


def state(server: Server) -> str:
    return figure(sum(map(megabytes, family(server.process))))


def one_at_a_time(server: Server, replies: list[Exchange], encoder_name: str) -> list[_Row]:
    times = load(server.port, list(map(suggestion, replies)), connections=1)
    encoder = load_encoder(encoder_name)
    encoder.encode("The first run is slow.")
    alone = [timed(encoder.encode_all, [encoded_text(reply)])[1] for reply in replies]
    ratios = {
        "÷ the encoder's time, median": figure(median(a / b for a, b in zip(times, alone, strict=True)))
    }
    return [
        _latency("suggest, message never seen", times) | ratios,
        _latency("the encoder alone, on those", alone),
    ]


def live(server: Server, future: list[Exchange], count: int) -> list[_Row]:
    """Every message is posted in order, and each reply is asked for just before it is."""
    asking: list[float] = []
    posting: list[float] = []
    with Connection(server.port) as connection:
        for exchange in future:
            if len(asking) == count:
                break
            if exchange.is_reply:
                asking.append(timed(connection.ask, suggestion(exchange))[1])
            post = request("/v1/messages", {"messages": [json.loads(to_json(exchange.message))]})
            posting.append(timed(connection.ask, post)[1])
    return [_latency("suggest, message posted first", asking), _latency("posting a message", posting)]


def under_load(server: Server, replies: list[Exchange], options: argparse.Namespace) -> _Row:
    requests = list(map(suggestion, replies))
    started = perf_counter()
    times = load(server.port, requests, connections=options.connections, seconds=options.seconds)
    rate = len(times) / (perf_counter() - started)
    return {"n": f"{len(times):,}", "requests a second": figure(rate), **percentiles(times)}


def one_off(home: Path, reply: Exchange, repeats: int) -> float:
    """The first run, which may fill caches, is not counted."""
    command = [*_SAYBACK, "suggest", "--home", str(home), "--always", "--", reply.context[-1].text]
    runs = [
        timed(lambda: subprocess.run(command, capture_output=True, check=True))[1] for _ in range(repeats + 1)
    ]
    return median(runs[1:]) / 1_000


def _latency(name: str, times: list[float]) -> _Row:
    return {"One connection": name, "n": f"{len(times):,}", **percentiles(times)}


def measure(future: list[Exchange], trained: Path, options: argparse.Namespace) -> Iterator[tuple[str, _Row]]:
    """Rows as they are measured, each with the name of its table."""
    unseen = list({encoded_text(each): each for each in future if each.is_reply}.values())
    # The live pass takes the start of the future, so the others take its end.
    warm_up, rest = unseen[-_WARM_UP:], unseen[:-_WARM_UP]
    count = min(options.requests, len(rest) // 3)
    single, crowd = rest[-count:], rest[count:-count]
    seconds = one_off(trained, warm_up[0], options.repeats)
    yield "command", {"Command": "`sayback suggest TEXT`", "median s": figure(seconds)}

    for workers, lite in [(1, False), (1, True), *((each, False) for each in options.workers if each > 1)]:
        name = f"{'lite' if lite else 'default'}, {workers} worker{'s' * (workers > 1)}"
        home = copy_home(trained, trained.with_name(f"home-{workers}-{lite}"))
        with Sayback(home) as sayback:
            sayback.configure(lite=lite)
            encoder = Bundles(home / "models").open(str(sayback.status().models)).encoder
        readies = []
        for _ in range(options.repeats - 1 if workers == 1 else 0):
            with launch(home) as server:
                readies.append(server.ready_seconds)
        with launch(home, workers) as server:
            loaded = complete_and_suggest(server, warm_up, workers)
            if not lite:
                if workers == 1:
                    yield from (("latency", row) for row in one_at_a_time(server, single, encoder))
                yield (
                    "load",
                    {f"{options.connections} connections": name} | under_load(server, crowd, options),
                )
            if workers == 1 and not lite:
                yield from (("latency", row) for row in live(server, future, count))
            ready = median([*readies, server.ready_seconds])
            row = {"Server": name, "ready, s": figure(ready), "first completion, s": figure(loaded)}
            row |= {"MB": state(server), "first route, s": figure(route(server, warm_up, workers))}
            yield "start", row | {"MB with routing": state(server)}


def main() -> None:
    parser = parser_for(__doc__)
    add_corpus_options(parser)
    parser.add_argument("--requests", type=int, default=500, help="for each latency")
    parser.add_argument("--connections", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=10, help="the longest that the load lasts")
    parser.add_argument("--workers", type=int, nargs="*", default=[2], help="to try under load, besides 1")
    parser.add_argument("--repeats", type=int, default=3, help="of each start")
    options = start(parser)
    tables: dict[str, list[_Row]] = {name: [] for name in ("latency", "load", "start", "command")}
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        corpus, home = corpus_and_home(options, Path(scratch))
        gc.freeze()  # Or a collection would walk the whole corpus while a request was being timed.
        try:
            for name, row in measure(corpus.future, home, options):
                say(", ".join(f"{column}: {value}" for column, value in row.items()))
                tables[name].append(row)
        finally:
            publish(
                options.work / "serving.md",
                "## Serving",
                *(table(rows) for rows in tables.values() if rows),
                corpus.description,
            )


if __name__ == "__main__":
    main()
