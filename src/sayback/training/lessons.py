"""Reads a history in order, as a server would have, and notes what each message can teach."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from sayback.arrays import Floats
from sayback.events import History, Interaction
from sayback.message import Message
from sayback.privacy import Privacy
from sayback.progress import Progress
from sayback.reply.memory import Memory
from sayback.reply.scene import Scene
from sayback.reply.trigger import trigger_numbers
from sayback.reply.wording import Wording, is_short
from sayback.social.pairs import Exchange, exchanges
from sayback.text.prepare import prepare_turn

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 20_000
_FEWEST_TO_HOLD_OUT = 1_000


@dataclass(frozen=True, slots=True)
class Lesson:
    exchange: Exchange
    # The conversation up to and including this message, and the trigger's inputs as they then stood.
    scene: Scene
    numbers: Floats
    wordings: list[Wording]
    # For a reply, the conversation that it answers.
    prompt: Scene | None
    got_short_reply: bool


@dataclass(frozen=True, slots=True)
class Period:
    """The history up to some moment."""

    lessons: list[Lesson]
    memory: Memory
    interactions: list[Interaction]


def study(history: History, progress: Progress) -> tuple[Period, Period | None]:
    """The whole history and, if it is long enough to hold the newest part out, all but that part."""
    found = list(exchanges(history.messages))
    answered = answered_briefly(found)
    cut = len(found) - min(int(_HELD_OUT_SHARE * len(found)), _MOST_HELD_OUT)
    memory = Memory(Privacy.before_messages(history))
    for person in history.people:
        memory.see(person)
    lessons: list[Lesson] = []
    earlier = None
    for at, exchange in enumerate(progress.track(found, "Learning habits")):
        message = exchange.message
        if at == cut and len(found) >= _FEWEST_TO_HOLD_OUT:
            earlier = _period(lessons[:], deepcopy(memory), before(history, message))
        scene = Scene.of(exchange.on_screen, message.channel)
        numbers = np.array(trigger_numbers(scene, memory), np.float32)
        prompt = Scene.of(exchange.context, message.channel) if exchange.is_reply and message.learn else None
        wordings = memory.learn(exchange)
        lessons.append(Lesson(exchange, scene, numbers, wordings, prompt, message.key in answered))
    return _period(lessons, memory, history), earlier


def answered_briefly(found: list[Exchange]) -> set[tuple[str, str]]:
    return {e.parent.key for e in found if e.parent and e.message.learn and is_short(prepare_turn(e.message))}


def before(history: History, first_left_out: Message) -> History:
    """The history as it stood just before one of its messages. What has no time is taken to be later."""
    end = first_left_out.time
    return replace(
        history,
        messages=history.messages[: history.messages.index(first_left_out)],
        interactions=[each for each in history.interactions if end and each.time and each.time < end],
        feedback=[each for each in history.feedback if end and each.time and each.time < end],
    )


def _period(lessons: list[Lesson], memory: Memory, history: History) -> Period:
    for interaction in history.interactions:
        memory.see(interaction)
    for feedback in history.feedback:
        memory.learn_tap(feedback)
    return Period(lessons, memory, history.interactions)
