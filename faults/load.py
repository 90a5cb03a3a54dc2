"""Clients that keep asking and storing, and remember what they were told."""

import random
import threading
import time
from dataclasses import dataclass
from itertools import count

import httpx

from faults.rig import QUESTION, message

MIXED = {"suggest": 5, "complete": 3, "route": 1, "messages": 2, "feedback": 1}
_ids = count()


@dataclass(frozen=True)
class Outcome:
    """The status is 0 if no answer came."""

    kind: str
    status: int
    text: str
    started: float
    seconds: float


class Load:
    def __init__(self, server, *, proxy=None, clients=4, mix=MIXED, pause=0.02):
        self.outcomes, self.acknowledged = [], set()
        self._url, self._headers = proxy or server.client.base_url, server.client.headers
        self._mix, self._pause = mix, pause
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._work, args=[seed]) for seed in range(clients)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    @property
    def failures(self):
        return [each for each in self.outcomes if each.status != 200]

    def _work(self, seed):
        draw = random.Random(seed)
        with httpx.Client(base_url=self._url, headers=self._headers, timeout=60, trust_env=False) as client:
            while not self._stopping.wait(self._pause):
                [kind] = draw.choices(list(self._mix), list(self._mix.values()))
                id_, started = f"load-{next(_ids)}", time.monotonic()
                try:
                    response = client.post(f"/v1/{kind}", json=_body(kind, id_))
                    status, text = response.status_code, response.text
                except httpx.TransportError as error:
                    status, text = 0, repr(error)
                self.outcomes.append(Outcome(kind, status, text, started, time.monotonic() - started))
                if kind == "messages" and status == 200:
                    self.acknowledged.add(id_)


def _body(kind, id_):
    return {
        "suggest": QUESTION,
        "complete": QUESTION | {"text": "I will take a l"},
        "route": {"text": "the build is failing on main again", "user": "omar"},
        "messages": {"messages": [message(id_)]},
        "feedback": {"id": id_, "user": "tess", "shown": [{"text": "OK."}], "tapped": 0},
    }[kind]
