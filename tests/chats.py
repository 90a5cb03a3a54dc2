"""Small invented histories, and short ways to ask about them."""

import json
import random
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import count

from sayback import Message, Progress, Turn
from sayback.engine.reading import MOST_FITTED, scan
from sayback.progress import SILENT

SAMPLE = str(files("sayback.apps") / "sample" / "community.jsonl")
START = datetime(2024, 3, 1, tzinfo=UTC)
_numbers = count()


def said(author, text, minute=None, channel="general", **more):
    time = None if minute is None else START + timedelta(minutes=minute)
    more = {"id": f"m{next(_numbers)}", "public": channel == "general" or None, **more}
    return Message(author=author, text=text, time=time, channel=channel, **more)


def exchanged(asker, question, answerer, answer, *, times=3, hour=0, channel="general", **more):
    messages = []
    for n in range(times):
        minute = 60 * (hour + n)
        asked = said(asker, question, minute, channel, **more)
        messages += [asked, said(answerer, answer, minute + 1, channel, reply_to=asked.id, **more)]
    return messages


def telegram(kind, *writers, chat_id=9):
    """An export of one chat. A personal one has the other person's id, and so tells whose it is."""
    messages = [
        {"id": at, "type": "message", "date_unixtime": str(1_700_000_000 + at), "text": f"hello {at}"}
        | {"date": "2023-11-14T22:13:20", "from": name, "from_id": f"user{number}"}
        for at, (number, name) in enumerate(writers, 1)
    ]
    return json.dumps({"name": "Chat", "type": kind, "id": chat_id, "messages": messages})


def offered(sayback, text, user, sender="them", always=True, **more):
    answer = sayback.suggest([Turn(author=sender, text=text)], user=user, always=always, **more)
    return [suggestion.text for suggestion in answer.suggestions]


def history_of(store):
    with scan(store, (), MOST_FITTED, SILENT) as (history, _):
        return history


def mentions(texts, word):
    return any(word in text.lower() for text in texts)


# What is asked, how people answer it, and how they react to it. Reports get no short answer.
TOPICS = [
    ("is the {} green?", ["green as grass", "green as grass", "nope"], None),
    ("I fixed the {} this morning", ["splendid work", "thanks"], "🎉"),
    ("the {} fell over again", ["oh bother", "ugh"], "😱"),
    ("Some thoughts on the {}: it has grown far too large, and we ought to split it up", [], "🤔"),
]
THINGS = ["build", "pipeline", "website", "database", "nightly job", "test suite", "dashboard", "importer"]
LONG = "There is a good deal more to say about this, and I will write it all up for the team"


def community(exchanges, *, wordy=False):
    """Twelve people whose replies follow from the message. If `wordy`, they go on at length."""
    draw = random.Random(0)
    people = [f"person{n}" for n in range(12)]
    messages = []
    for n in range(exchanges):
        asker, answerer = draw.sample(people, 2)
        question, answers, emoji = draw.choice(TOPICS)
        spare = draw.choice(["👀", "🙏", "👍", "🔥"])
        reactions = {emoji: (answerer,), spare: (draw.choice(people),)} if emoji and wordy else {}
        asked = said(asker, question.format(draw.choice(THINGS)), 60 * n, reactions=reactions)
        messages.append(asked)
        if answers:
            answer = draw.choice(answers)
            text = f"{answer.capitalize()}. {LONG}" if wordy else answer
            messages.append(said(answerer, text, 60 * n + 1, reply_to=asked.id))
    return messages


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, text):
        self.notes.append(text)


def model_files(home):
    folder = home / "models" / (home / "models" / "current").read_text()
    return {file.name: file.read_bytes() for file in folder.iterdir()}
