"""What training chooses about routing."""

from dataclasses import dataclass, field

from sayback.route.nudge import Cases

# Until a history is long enough to fit its own. Each classifier comes in the three lengths of memory.
QUICK = {
    "words": 0.4, "recent_words": 0.1, "latest_words": 0.3,
    "stems": 0.3, "recent_stems": 0.1, "latest_stems": 0.2,
    "meaning": 0.2, "recent_meaning": 0.1, "latest_meaning": 0.0,
    "traffic": 0.7,
}  # fmt: skip
# The best few are weighed afresh, with the nearest messages and Word Mover's Distance.
SLOW = {
    "words": 0.4, "recent_words": 0.1, "latest_words": 0.3,
    "stems": 0.3, "recent_stems": 0.1, "latest_stems": 0.1,
    "meaning": 0.1, "recent_meaning": 0.05, "latest_meaning": 0.05,
    "traffic": 0.7, "nearest": 0.5, "near": 0.4, "movers": 1.0,
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class RoutingWeights:
    quick: dict[str, float] = field(default_factory=lambda: dict(QUICK))
    slow: dict[str, float] = field(default_factory=lambda: dict(SLOW))
    # Slack Maestro's own values, until a history chooses: the words in a fingerprint, and the share by
    # which another channel must be nearer for a message not to count as generic.
    size: int = 180
    generic: float = 0.05
    cases: Cases = field(default_factory=Cases)
