"""The charts' arithmetic. Places are percentages, so a chart fits any width while its text keeps its size."""

from collections.abc import Iterable, Sequence

from sayback.evaluate.report import CautionPoint, Estimate

# Each divides into four round steps.
_TOPS = (0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8, 1.0)
_SHADES = 6
# Points on a curve that are nearer than this, in coverage, share one label.
_LABEL_GAP = 0.09


def top(estimates: Iterable[Estimate]) -> float:
    """Where an axis ends. It always starts at zero."""
    highest = max((each.high for each in estimates), default=0.0)
    return next((each for each in _TOPS if each >= highest), 1.0)


def at(value: float, end: float = 1.0) -> str:
    return f"{100 * value / end:.2f}%"


def shade(count: int, total: int) -> int:
    """From 0, for none at all, to 6."""
    return -(-_SHADES * count // total) if count else 0


def labelled(curve: Sequence[CautionPoint], caution: float) -> list[CautionPoint]:
    """The present setting, and as many others as there is room for."""
    kept: list[CautionPoint] = []
    for point in sorted(curve, key=lambda point: point.caution != caution):
        if all(abs(point.coverage - other.coverage) >= _LABEL_GAP for other in kept):
            kept.append(point)
    return kept


def diagonal(matrix: Sequence[Sequence[int]]) -> int:
    return sum(row[place] for place, row in enumerate(matrix))
