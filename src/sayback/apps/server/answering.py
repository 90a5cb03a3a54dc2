"""Where answers are worked out, so that the event loop stays free to refuse requests and to answer probes."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from sayback import Sayback

T = TypeVar("T")

logger = logging.getLogger("sayback")


class Answering:
    """The library answers under one lock but encodes outside it, so two threads do best."""

    def __init__(self, sayback: Sayback) -> None:
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="answering")
        self.completion = Loading("completion", partial(sayback.admin.warm_up, routing=False))
        # It takes much memory, and many servers are never asked for it.
        self.routing = Loading("routing", partial(sayback.admin.warm_up, completion=False))

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)


class Loading:
    """Slow loading, done once in a daemon thread, so that a download cannot delay a shutdown."""

    def __init__(self, name: str, load: Callable[[], None]) -> None:
        self._name, self._load = name, load
        self._done: Future[None] | None = None

    def start(self) -> Future[None]:
        if self._done is None:
            self._done = Future()
            self._done.set_running_or_notify_cancel()
            threading.Thread(target=self._run, args=[self._done], name="warming", daemon=True).start()
        return self._done

    async def wait(self) -> None:
        """An early request waits here, where it holds up no suggestion."""
        if not (done := self.start()).done():
            await asyncio.wrap_future(done)

    def _run(self, done: Future[None]) -> None:
        try:
            self._load()
        except Exception:
            logger.exception("Could not load %s. The next request will try again.", self._name)
        finally:
            done.set_result(None)
