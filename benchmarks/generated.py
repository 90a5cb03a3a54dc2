"""An endless invented chat, which grows as real ones do. Its statistics are lifelike; its sentences are not.

Over their first 90,000 to 200,000 messages, the vocabularies of Hyperledger's Slack and freeCodeCamp's Gitter
grow as the number of words to the power 0.47 and 0.67 (Heaps' law). Their messages average 17 and 14 words,
and 39% and 51% have at most eight. The Gitter rooms end with 7,300 people in 380 channels.
"""

import math
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count

from spellchecker import SpellChecker

from sayback.message import Message
from sayback.reply.starter.bank import Situation, load_bank

HEAPS_EXPONENT = 0.6
# With this, ten million replies come from about 100,000 people.
_PEOPLE_EXPONENT = 0.7
# Common words follow Zipf's law. The rest have a steeper, endless tail, which sets the vocabulary's growth.
_COMMON_WORDS, _RARE_SHARE = 3_000, 0.1
_COLLOCATION_SHARE, _TOPIC_SHARE, _TOPIC_WORDS = 0.25, 0.1, 300
_PRIVATE_SHARE, _THREAD_SHARE = 0.1, 0.2
_EVERYDAY_SHARE, _SHORT_REPLY_SHARE, _REACTION_SHARE = 0.1, 0.08, 0.05
_EMOJI = ("👍", "🎉", "😂", "👀", "🙏", "🔥", "✅")


class Chat:
    """The same seed gives the same chat, so a short history is the start of a long one."""

    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        frequencies = SpellChecker().word_frequency.dictionary
        self._words = sorted(frequencies, key=lambda word: (-frequencies[word], word))
        self._bank = load_bank()
        self._everyday = [each for each in self._bank.situations if each.replies]
        self._ids = count()
        self._time = datetime(2020, 1, 1, tzinfo=UTC)

    def messages(self) -> Iterator[Message]:
        written = 0
        while True:
            for message in self._conversation(written):
                written += 1
                yield message

    def _conversation(self, written: int) -> Iterator[Message]:
        draw = self._random.random
        people, rooms = 10 + round(written**_PEOPLE_EXPONENT), 3 + round(math.sqrt(written) / 2)
        room, is_public = self._zipf(rooms), draw() > _PRIVATE_SHARE
        if is_public:
            present = [self._regular(room, people) for _ in range(self._random.randint(2, 5))]
            channel = f"room-{room}"
        else:
            first = self._zipf(people)
            present = [first, first + 1 + self._zipf(8)]
            channel = "pair-{}-{}".format(*present)
        is_threaded = is_public and draw() < _THREAD_SHARE
        thread, situation, speaker = None, None, present[0]
        for _ in range(1 + int(self._random.expovariate(1 / 8))):
            self._time += timedelta(seconds=self._random.expovariate(1 / 40))
            text, situation = self._say(speaker, room, situation)
            reactor = f"person-{self._random.choice(present)}"
            message = Message(
                id=str(next(self._ids)),
                channel=channel,
                author=f"person-{speaker}",
                time=self._time,
                text=text,
                thread=thread,
                public=is_public,
                reactions={_EMOJI[self._zipf(len(_EMOJI))]: (reactor,)} if draw() < _REACTION_SHARE else {},
            )
            yield message
            thread = thread or (message.id if is_threaded else None)
            speaker = self._random.choice(present)

    def _regular(self, room: int, people: int) -> int:
        """A few people write everywhere, a room has its own regulars, and anyone may drop in."""
        kind = self._random.randrange(3)
        if kind == 0:
            return self._zipf(people)
        return (room * 17 + self._zipf(30)) % people if kind == 1 else self._random.randrange(people)

    def _say(self, speaker: int, room: int, asked: Situation | None) -> tuple[str, Situation | None]:
        draw = self._random.random()
        if (asked and draw < 0.6) or draw < _SHORT_REPLY_SHARE:
            replies = (asked or self._everyday[self._zipf(len(self._everyday))]).replies
            wordings = self._bank.intents[replies[self._zipf(len(replies))]].wordings
            return wordings[(speaker + self._zipf(3)) % len(wordings)], None
        if draw > 1 - _EVERYDAY_SHARE:
            situation = self._everyday[self._zipf(len(self._everyday))]
            return f"{self._sentence(room, 2)}, {self._random.choice(situation.messages)}", situation
        length = min(math.ceil(self._random.lognormvariate(2.3, 0.95)), 200)
        return self._sentence(room, length) + self._random.choice(("", "", ".", ".", "?", "!")), None

    def _sentence(self, room: int, length: int) -> str:
        rank, words = 0, []
        for _ in range(length):
            draw = self._random.random()
            if draw < _COLLOCATION_SHARE:
                rank = (rank * 31 + 7 * self._zipf(4) + 1) % 200
            elif draw < _COLLOCATION_SHARE + _TOPIC_SHARE:
                rank = 500 + (room * 101 + self._zipf(_TOPIC_WORDS)) % 10_000
            elif self._random.random() < _RARE_SHARE:
                rank = int(_COMMON_WORDS * self._random.paretovariate(1 / HEAPS_EXPONENT - 1))
            else:
                rank = self._zipf(_COMMON_WORDS)
            words.append(self._word(rank))
        return " ".join(words)

    def _word(self, rank: int) -> str:
        """Past the end of the dictionary come compounds."""
        laps, at = divmod(rank, len(self._words))
        return self._words[at] + (self._words[laps % 1_000] if laps else "")

    def _zipf(self, size: int) -> int:
        return int(math.pow(size + 1, self._random.random())) - 1
