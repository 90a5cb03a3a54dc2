"""The answer to "what's the password?" has no label to find it by, so the next few turns are not learned."""

from collections.abc import Sequence
from functools import lru_cache

from sayback.message import Turn
from sayback.text.secrets import asks_for_secret

REACH = 3
# Routing and the reply models still learn from a longer message, which is more than a bare answer.
LONGEST_ANSWER = 100

# Each message is read again as the context of the next few.
_asks = lru_cache(maxsize=256)(asks_for_secret)


def follows_request(before: Sequence[Turn]) -> bool:
    return any(_asks(text) for turn in before[-REACH:] for text in (turn.text, turn.subject) if text)
