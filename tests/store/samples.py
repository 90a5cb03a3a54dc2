from datetime import UTC, datetime, timedelta

import pytest

from sayback.message import Message

sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)
postgres_only = pytest.mark.parametrize("location", ["postgres"], indirect=True)


def at(minute):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)


def message(id="1", text="hello", channel="c", **fields):
    return Message(id=id, text=text, channel=channel, **fields)


def logged(store, after=0):
    return [event for _, event in store.events(after, limit=100_000)]


def ids(messages):
    return "".join(each.id for each in messages)


def on_disk(path, text):
    return any(text.encode("utf-8") in file.read_bytes() for file in path.parent.iterdir())
