"""Where a history is cut into a past to learn from and a future to be tested on."""

from datetime import UTC

from sayback.errors import SaybackError
from sayback.evaluate.report import EvalOptions
from sayback.events import History


def first_test_message(history: History, options: EvalOptions) -> int:
    messages = history.messages
    if options.split:
        split = options.split if options.split.tzinfo else options.split.replace(tzinfo=UTC)
        first = next(
            (at for at, each in enumerate(messages) if each.time and each.time >= split), len(messages)
        )
    else:
        first = int(len(messages) * (1 - options.test_share))
    if not 0 < first < len(messages):
        raise SaybackError(
            f"That split of {len(messages):,} messages leaves nothing to train on or nothing to test on. "
            "Import more history, or choose another split."
        )
    return first
