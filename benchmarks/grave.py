"""How many messages the check on grave news silences, and what it costs.

    python -m benchmarks.grave [CORPUS ...]

Each message is judged alone. The held-out messages of the tests always come first.
"""

import random
import tomllib
from collections.abc import Sequence
from time import thread_time

from benchmarks.corpus import read_history
from benchmarks.processes import ROOT
from benchmarks.reporting import absolute, parser_for, percentiles, publish, say, start, table
from sayback.models.encoder import Encoder
from sayback.models.pretrained import ENCODERS, ENGLISH, load_encoder
from sayback.models.sensitive import Sensitivity, load_sensitivity


def held_out() -> dict[str, list[str]]:
    groups = tomllib.loads((ROOT / "tests" / "models" / "held_out.toml").read_text(encoding="utf-8"))
    return {
        f"{group}: {kind}": lines.strip().splitlines()
        for group, lists in groups.items()
        for kind, lines in lists.items()
    }


def measure(texts: Sequence[str], encoder: Encoder, sensitivity: Sensitivity) -> dict[str, str]:
    """Times are of the CPU, and leave out the message's own vector, which a request already has."""
    silenced, times = 0, []
    for text in texts:
        vector, started = encoder.encode(text), thread_time()
        silenced += sensitivity.is_sensitive(text, vector)
        times.append(1000 * (thread_time() - started))
    share = f"{silenced:,} of {len(texts):,} ({silenced / len(texts):.2%})"
    return {"Silenced": share, **percentiles(times)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("corpora", type=absolute, nargs="*", help="exports that `sayback import` reads")
    parser.add_argument("--messages", type=int, default=20_000, help="the most to draw from each corpus")
    parser.add_argument("--encoder", choices=ENCODERS, default=ENGLISH)
    options = start(parser)
    samples = held_out()
    for path in options.corpora:
        texts = [message.text for message in read_history(path).messages if message.text]
        drawn = random.Random(0).sample(texts, min(len(texts), options.messages))
        samples[f"{path.parent.name}/{path.name}"] = drawn
    encoder = load_encoder(options.encoder)
    sensitivity, rows = load_sensitivity(encoder), []
    for name, texts in samples.items():
        say(f"Judging {name}")
        rows.append({"Messages": name, **measure(texts, encoder, sensitivity)})
    publish(options.work / "grave.md", table(rows))


if __name__ == "__main__":
    main()
