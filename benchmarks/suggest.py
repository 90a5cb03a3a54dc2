"""Times `suggest` in process on a trained home, over the conversations before its newest replies.

    python benchmarks/suggest.py HOME

A message's vector is remembered, so the second pass stands for one that was stored before it was asked about.
"""

import sys
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from sayback import Sayback
from sayback.social.pairs import exchanges

REQUESTS = 500


def main(home: str) -> None:
    with Sayback(home) as sayback, threadpool_limits(1, "blas"):
        replies = [each for each in exchanges(sayback.messages()) if each.is_reply][-REQUESTS:]
        sayback.refresh()
        for name in ("new message", "message seen before"):
            times = []
            for reply in replies:
                start = perf_counter()
                sayback.suggest(
                    reply.context, user=reply.message.author, channel=reply.message.channel, always=True
                )
                times.append(1_000 * (perf_counter() - start))
            print("{}: p50 {:.1f} ms, p99 {:.1f} ms".format(name, *np.percentile(times, [50, 99])))


if __name__ == "__main__":
    main(sys.argv[1])
