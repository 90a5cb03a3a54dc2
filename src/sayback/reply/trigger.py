"""What the trigger knows besides the text: the conversation's shape, and how its people have behaved."""

import math

from sayback.reply.memory import Memory
from sayback.reply.rates import Count
from sayback.reply.scene import Scene
from sayback.text.prepare import mentioned


def trigger_numbers(scene: Scene, memory: Memory) -> list[float]:
    sender, channel, last = scene.sender, scene.channel, scene.turns[-1]
    # The likeliest to answer is whoever was named, or else whoever spoke before.
    named = next(filter(None, map(memory.names.find, mentioned(last.text))), None)
    partner = named or next((turn.author for turn in reversed(scene.turns) if turn.author != sender), None)
    now = memory.moment(last.time)
    numbers = scene.shape()
    for person in (None, sender, partner):
        for count in (Count.ANSWERED, Count.ANSWERED_BRIEFLY, Count.SHORT_REPLIES, Count.STOCK_REPLIES):
            numbers.append(math.log(memory.rates.share(count, person=person, channel=channel)) + 1.2)
        numbers.append(math.log1p(memory.rates.at(now, person=person, channel=channel)[0]) / 3 - 1)
        numbers += [math.log1p(count) / 2 for count in memory.pulse.at(now, person=person, channel=channel)]
    hour = 2 * math.pi * last.time.hour / 24 if last.time else None
    numbers += [0.0, 0.0] if hour is None else [math.sin(hour) / 2, math.cos(hour) / 2]
    return [*numbers, named is not None, partner is None, any(turn.author == named for turn in scene.turns)]
