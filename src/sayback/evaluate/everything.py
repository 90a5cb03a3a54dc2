"""Scores the three jobs on one split of one history."""

from collections.abc import Callable
from pathlib import Path

from sayback.errors import SaybackError
from sayback.evaluate.completion import evaluate_completion
from sayback.evaluate.replies import evaluate_replies
from sayback.evaluate.report import EvalOptions, Evaluation
from sayback.evaluate.routing import evaluate_routing
from sayback.events import History
from sayback.progress import Progress
from sayback.text.language_model import LanguageModel

_WANTED_TEST_MESSAGES = 500
_LEAST_SHARE, _MOST_SHARE = 0.1, 0.3


def share_to_test(messages: int) -> float:
    """A tenth of a small history would be too few cases to show anything."""
    return min(max(_WANTED_TEST_MESSAGES / max(messages, 1), _LEAST_SHARE), _MOST_SHARE)


def evaluate_everything(
    history: History,
    options: EvalOptions,
    *,
    completion: bool,
    routing: bool,
    caution: float,
    false_nudges: float,
    language_model: Callable[[], LanguageModel | None],
    cache: Path | None,
    progress: Progress,
) -> Evaluation:
    replies = evaluate_replies(history, options, caution=caution, cache=cache, progress=progress)
    typed, routed, skipped = None, None, {}
    if completion and not options.bare:
        typed = evaluate_completion(history, options, model=language_model(), progress=progress)
    if routing and not options.bare:
        try:
            routed = evaluate_routing(
                history,
                options,
                encoder=replies.encoder,
                false_nudges=false_nudges,
                cache=cache,
                progress=progress,
            )
        except SaybackError as reason:
            skipped["routing"] = str(reason)
    return Evaluation(options=options, replies=replies, completion=typed, routing=routed, skipped=skipped)
