"""What the readers of chat services have in common."""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import regex
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, OnErrorOmit

from sayback.events import Person
from sayback.message import MAX_NAME
from sayback.sources.skipping import Skip

LONG_AGO = datetime.min.replace(tzinfo=UTC)
MAX_LABEL = MAX_NAME // 2

# "RotaBot", "Rota Bot" and "rota_bot", but not "Talbot" or "not_a_bot".
_BOT_NAME = regex.compile(r"(?<!(?i:not[ _-]?an?[ _-]?))(?:(?<=[\p{Ll}\d])Bot|(?<=\S[ _-])(?i:bot))\Z")

T = TypeVar("T")


def whole(value: Any) -> Any:
    """A file that has been through a data frame has 12.0 for 12."""
    return int(value) if type(value) is float and value.is_integer() else value


# A service's own id, short enough to take a prefix.
Key = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(whole)]
Label = Annotated[str, Field(max_length=MAX_LABEL)]
# Details such as reactions, where a faulty one must not cost the whole message.
Extras = Annotated[list[OnErrorOmit[T]], BeforeValidator(lambda value: value if type(value) is list else [])]


class Shape(BaseModel):
    """The part of a service's JSON that is read."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


def is_converted(keys: Collection[str]) -> bool:
    """Whether it is a line of Sayback's own format, which may carry a service's keys as extras."""
    return "channel" in keys and "text" in keys


def in_utc(time: datetime, zone: tzinfo | None = UTC) -> datetime:
    """A time that names no zone is taken to be in `zone`, and None means this computer's."""
    try:
        return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
    except (OverflowError, OSError, ValueError) as error:
        raise Skip("time out of range") from error


def newest(known: datetime, time: datetime | None) -> datetime:
    """One wrong date in the future would make an export outrank all later ones, so it does not count."""
    return time if time and known < time <= datetime.now(UTC) else known


def has_bot_name(name: str | None) -> bool:
    return bool(name and name[-3:].lower() == "bot" and _BOT_NAME.search(name))


def by_emoji(reactions: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    """Groups pairs of an emoji and the person who used it."""
    people: dict[str, dict[str, None]] = {}
    for emoji, person in reactions:
        people.setdefault(_as_picture(emoji), {})[person] = None
    return {emoji: tuple(each) for emoji, each in people.items()}


@lru_cache(maxsize=1024)
def _as_picture(emoji: str) -> str:
    """Some services leave off the mark that makes a heart red, and it would count as another emoji."""
    from emoji import is_emoji

    return emoji + "\ufe0f" if len(emoji) == 1 and is_emoji(emoji + "\ufe0f") else emoji


class People:
    """The latest names of everyone seen in an export."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[datetime, tuple[str | None, ...]]] = {}

    def see(self, person: str, time: datetime, *names: str | None) -> None:
        if any(names) and (person not in self._seen or self._seen[person][0] <= time):
            self._seen[person] = time, names

    def records(self) -> Iterator[Person]:
        for person, (time, names) in self._seen.items():
            name, *others = dict.fromkeys(filter(None, names))
            yield Person(person=person, name=name, other_names=tuple(others), as_of=newest(LONG_AGO, time))
