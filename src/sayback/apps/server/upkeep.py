"""What a server does between requests."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sayback import Sayback, SaybackError

_REFRESH_SECONDS = 1.0

logger = logging.getLogger("sayback")


@contextmanager
def keeping_up(sayback: Sayback, *, retrain: bool) -> Iterator[None]:
    stopping = threading.Event()

    def refresh() -> None:
        while not stopping.wait(_REFRESH_SECONDS):
            try:
                sayback.refresh()
            except SaybackError as error:
                logger.error("%s", error)

    threading.Thread(target=refresh, name="upkeep", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
