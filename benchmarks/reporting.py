"""What every benchmark shares at its edges: options, progress, and tables in Markdown."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import strftime

import numpy as np

from benchmarks.processes import ROOT, cores, use_cores

WORK = ROOT / "build" / "benchmarks"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--cores", type=int, default=2, help="all that is measured shares this many")
    parser.add_argument("--work", type=absolute, default=WORK, help="for homes and results")
    return parser


def start(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    use_cores(options.cores)
    options.work.mkdir(parents=True, exist_ok=True)
    if (load := os.getloadavg()[0]) > cores() / 2:
        say(f"The load average is {load:.1f}. Timings from a busy machine cannot be compared.")
    return options


def absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()


def say(text: str) -> None:
    print(strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


def table(rows: Sequence[Mapping[str, str]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(file: Path, *paragraphs: str) -> None:
    text = "\n\n".join(filter(None, paragraphs)) + "\n"
    file.write_text(text, encoding="utf-8")
    print(text, flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def percentiles(times: Sequence[float]) -> dict[str, str]:
    return {f"p{share} ms": figure(float(np.percentile(times, share))) for share in (50, 99)}
