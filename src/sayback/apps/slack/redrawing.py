"""When the compose box is redrawn. Keys come far faster than Slack takes updates."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import NamedTuple

from sayback.apps.slack.api import Json, logged
from sayback.apps.slack.modals import Modals

_MOST_BOXES = 1_000


class Drawing(NamedTuple):
    """Two drawings with one `look` are the same to whoever is typing."""

    view: Json
    look: int


class ViewChange(NamedTuple):
    """`time` is Slack's. `version` counts the taps that have replaced the draft."""

    time: float
    version: int
    draw: Callable[[], Drawing]


@dataclass(slots=True)
class _Box:
    view_id: str
    time: float = 0
    version: int = 0
    look: int | None = None
    # The newest key that has not been drawn, and when the pause after it ends.
    key: ViewChange | None = None
    due: float = 0
    drawing: threading.Lock = field(default_factory=threading.Lock)


class Redrawer:
    """Keys wait in an executor of their own, so that they hold up nobody's taps."""

    def __init__(self, modals: Modals, typing: Executor, *, pause: float) -> None:
        self._modals, self._typing, self._pause = modals, typing, pause
        self._boxes: OrderedDict[str, _Box] = OrderedDict()
        self._lock = threading.Lock()

    def after_key(self, view_id: str, key: ViewChange) -> None:
        """Draw the newest key once the typing pauses, if it changes the completions."""
        box = self._box(view_id)
        with self._lock:
            if key.time < box.time:
                return
            is_waiting = box.key is not None
            box.key, box.time, box.due = key, key.time, time.monotonic() + self._pause
        if not is_waiting:
            self._typing.submit(logged("complete")(self._draw_key), box)

    def after_tap(self, view_id: str, tap: ViewChange) -> None:
        box = self._box(view_id)
        with box.drawing:
            if tap.version > box.version or box.look is None:  # Otherwise it is the second of a double tap.
                drawing = tap.draw()
                self._modals.update(view_id, drawing.view)
                box.version, box.look = tap.version, drawing.look

    def _draw_key(self, box: _Box) -> None:
        while (rest := box.due - time.monotonic()) > 0:
            time.sleep(rest)
        if not self._modals.wait_for_turn():
            return
        with box.drawing:
            with self._lock:
                key, box.key = box.key, None
            # A key from before a tap would put the old draft back.
            drawing = key.draw() if key and key.version >= box.version else None
            if key is None or drawing is None or drawing.look == box.look:
                self._modals.pass_turn()
            elif self._modals.update_in_turn(box.view_id, drawing.view):
                box.version, box.look = key.version, drawing.look
            else:
                self.after_key(box.view_id, key)

    def _box(self, view_id: str) -> _Box:
        with self._lock:
            box = self._boxes.setdefault(view_id, _Box(view_id))
            self._boxes.move_to_end(view_id)
            if len(self._boxes) > _MOST_BOXES:
                self._boxes.popitem(last=False)
            return box
