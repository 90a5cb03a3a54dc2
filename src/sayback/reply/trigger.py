"""What the trigger knows besides the text: the conversation's shape, and how its people have behaved."""

import math

from sayback.reply.dialogue import Dialogue
from sayback.reply.rates import Count
from sayback.reply.state import ReplyState
from sayback.text.prepare import mentioned


def trigger_numbers(dialogue: Dialogue, state: ReplyState) -> list[float]:
    sender, channel, last = dialogue.sender, dialogue.channel, dialogue.turns[-1]
    # The likeliest to answer is whoever was named, or else whoever spoke before.
    named = next(filter(None, map(state.community.names.find, mentioned(last.text))), None)
    partner = named or next((turn.author for turn in reversed(dialogue.turns) if turn.author != sender), None)
    now = state.moment(last.time)
    numbers = dialogue.shape()
    for person in (None, sender, partner):
        for count in (Count.ANSWERED, Count.ANSWERED_BRIEFLY, Count.SHORT_REPLIES, Count.STOCK_REPLIES):
            numbers.append(math.log(state.rates.share(count, person=person, channel=channel)) + 1.2)
        numbers.append(math.log1p(state.rates.at(now, person=person, channel=channel)[0]) / 3 - 1)
        numbers += [math.log1p(count) / 2 for count in state.pulse.at(now, person=person, channel=channel)]
    hour = 2 * math.pi * last.time.hour / 24 if last.time else None
    numbers += [0.0, 0.0] if hour is None else [math.sin(hour) / 2, math.cos(hour) / 2]
    return [
        *numbers,
        named is not None,
        partner is None,
        any(turn.author == named for turn in dialogue.turns),
    ]
