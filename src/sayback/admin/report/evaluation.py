"""Scores the three jobs on one split of one history."""

from sayback.admin.report.verdict import MOST_TEST_SHARE, judge
from sayback.complete.completer import Completer
from sayback.engine.component import Training
from sayback.engine.split import Split
from sayback.engine.training import fitted
from sayback.evaluate.report import Evaluation, Unscorable
from sayback.reply.replier import Replier
from sayback.route.router import Router

_WANTED_TEST_MESSAGES = 500
_LEAST_TEST_SHARE = 0.1


def share_to_test(messages: int) -> float:
    """A tenth of a small history would be too few cases to show anything."""
    return min(max(_WANTED_TEST_MESSAGES / max(messages, 1), _LEAST_TEST_SHARE), MOST_TEST_SHARE)


def evaluate_everything(split: Split, training: Training, *, completion: bool, routing: bool) -> Evaluation:
    history, options = split.history, split.options
    replies = fitted(Replier, split.past, training).evaluate(split, training)
    typed, routed = None, None
    unasked = "With --bare, only replies are scored." if options.bare else "It was switched off for this run."
    skipped = {"completion": unasked, "routing": unasked}
    if completion and not options.bare:
        typed = fitted(Completer, split.past, training).evaluate(split, training)
        skipped["completion"] = "The test period has no message that is short enough to type again."
    if routing and not options.bare:
        try:
            routed = fitted(Router, split.past, training).evaluate(split, training)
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
