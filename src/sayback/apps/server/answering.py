"""Where answers are worked out, so that the event loop stays free to refuse requests and to answer probes."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from sayback import Sayback

T = TypeVar("T")

logger = logging.getLogger("sayback")


class Answering:
    """The library answers under one lock but encodes outside it, so two threads do best."""

    def __init__(self, sayback: Sayback) -> None:
        self._sayback = sayback
        self._thread = ThreadPoolExecutor(2, thread_name_prefix="answering")
        self._warming: Future[None] | None = None

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def start_warming(self) -> None:
        """Load completion and routing, in a daemon thread, so that a download cannot delay a shutdown."""
        self._warming = Future()
        self._warming.set_running_or_notify_cancel()
        threading.Thread(target=self._warm, args=[self._warming], name="warming", daemon=True).start()

    async def until_warm(self) -> None:
        """An early request for those waits here, where it holds up no suggestion."""
        if self._warming and not self._warming.done():
            await asyncio.wrap_future(self._warming)

    def _warm(self, warming: Future[None]) -> None:
        try:
            self._sayback.warm_up()
        except Exception:
            logger.exception("Completion or routing could not be loaded. The next request will try again.")
        finally:
            warming.set_result(None)
