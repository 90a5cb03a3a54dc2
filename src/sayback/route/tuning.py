"""What training chooses about routing."""

from dataclasses import dataclass, field

from sayback.route.nudge import Cases
from sayback.route.signals import QUICK, SLOW


@dataclass(frozen=True, slots=True)
class Tuning:
    quick: dict[str, float] = field(default_factory=lambda: dict(QUICK))
    slow: dict[str, float] = field(default_factory=lambda: dict(SLOW))
    # Slack Maestro's own values, until a history chooses: the words in a fingerprint, and the share by
    # which another channel must be nearer for a message not to count as generic.
    size: int = 180
    generic: float = 0.05
    cases: Cases = field(default_factory=Cases)
