"""Scores the three jobs on one split of one history."""

from collections.abc import Callable
from pathlib import Path

from sayback.evaluate.completion import evaluate_completion
from sayback.evaluate.replies import evaluate_replies
from sayback.evaluate.report import EvalOptions, Evaluation, Unscorable
from sayback.evaluate.routing import evaluate_routing
from sayback.evaluate.verdict import MOST_TEST_SHARE, judge
from sayback.events import History
from sayback.progress import Progress
from sayback.text.language_model import LanguageModel

_WANTED_TEST_MESSAGES = 500
_LEAST_TEST_SHARE = 0.1


def share_to_test(messages: int) -> float:
    """A tenth of a small history would be too few cases to show anything."""
    return min(max(_WANTED_TEST_MESSAGES / max(messages, 1), _LEAST_TEST_SHARE), MOST_TEST_SHARE)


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
    typed, routed = None, None
    unasked = "With --bare, only replies are scored." if options.bare else "It was switched off for this run."
    skipped = {"completion": unasked, "routing": unasked}
    if completion and not options.bare:
        typed = evaluate_completion(history, options, model=language_model(), progress=progress)
        skipped["completion"] = "The test period has no message that is short enough to type again."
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
        except Unscorable as reason:
            skipped["routing"] = str(reason)
    tested = history.messages[replies.trained_on :]
    times = [message.time for message in tested if message.time]
    return Evaluation(
        options=options,
        test_messages=len(tested),
        period=(min(times), max(times)) if times else None,
        replies=replies,
        completion=typed,
        routing=routed,
        verdict=judge(replies, typed, routed, skipped=skipped, test_messages=len(tested)),
    )
