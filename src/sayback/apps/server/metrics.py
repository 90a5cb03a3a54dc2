"""Prometheus metrics. Every label comes from a fixed set, never from a request."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

# Where workers keep their counts for one another. The client reads it when it is first imported.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.002, 0.004, 0.006, 0.008, 0.012, 0.02, 0.035, 0.06, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        own: CollectorRegistry | None = self._registry
        if SHARED_FOLDER in os.environ:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            own = None
        self.seconds = Histogram(
            "sayback_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=own
        )
        self.requests = Counter("sayback_requests", "Requests answered.", ["route", "status"], registry=own)
        self.suggestions = Counter(
            "sayback_suggestions", "Requests for replies: shown, or why not.", ["outcome"], registry=own
        )
        self.feedback = Counter(
            "sayback_feedback", "Sets of replies that were reported as shown.", ["outcome"], registry=own
        )
        self.routings = Counter("sayback_routings", "Requests for routing.", ["outcome"], registry=own)
        # A series that starts at its first event would lose that event to `rate`.
        self.suggestions.labels("shown")
        self.feedback.labels("tapped")
        self.routings.labels("nudged")

    def render(self) -> bytes:
        return generate_latest(self._registry)
