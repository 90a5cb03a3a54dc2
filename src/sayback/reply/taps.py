"""How often suggestions are tapped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sayback.events import Feedback


@dataclass(frozen=True, slots=True)
class TapRate:
    shown: int
    tapped: int
    rate: float


@dataclass(frozen=True, slots=True)
class TapRates:
    """`overall` counts sets of suggestions; the others count single ones."""

    overall: TapRate
    by_position: list[TapRate]
    by_intent: dict[str, TapRate]


def tap_rates(feedback: Sequence[Feedback]) -> TapRates:
    shown: Counter[int | str] = Counter()
    tapped: Counter[int | str] = Counter()
    for each in feedback:
        for position, suggestion in enumerate(each.shown):
            keys: list[int | str] = [position, suggestion.intent or "unknown"]
            shown.update(keys)
            tapped.update(keys if position == each.tapped else [])
    return TapRates(
        overall=_rate(len(feedback), sum(each.tapped is not None for each in feedback)),
        by_position=[_rate(shown[at], tapped[at]) for at in sorted(k for k in shown if isinstance(k, int))],
        by_intent={key: _rate(n, tapped[key]) for key, n in shown.most_common() if isinstance(key, str)},
    )


def _rate(shown: int, tapped: int) -> TapRate:
    return TapRate(shown, tapped, tapped / max(shown, 1))
