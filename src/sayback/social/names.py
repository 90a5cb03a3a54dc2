"""What people are called."""

from typing import Any, Self

import regex

from sayback.events import Person
from sayback.message import Message

_PART = regex.compile(r"\p{L}{3,}")
_SPEAKABLE = regex.compile(r"\p{L}[\p{L}'-]+")


class Names:
    def __init__(self) -> None:
        self._names: dict[str, list[str]] = {}
        self._parts: set[str] = set()
        self._by_name: dict[str, str] = {}

    def see(self, record: Message | Person) -> None:
        if isinstance(record, Person):
            self._add(record.person, [name for name in (record.name, *record.other_names) if name])
        elif record.author:
            self._add(record.author, [record.name] if record.name else [])

    def forget(self, person: str) -> None:
        self._names.pop(person, None)

    def knows(self, person: str) -> bool:
        return person in self._names

    def find(self, name: str) -> str | None:
        """A best guess at who a mention means. Names collide, so nothing but odds may rest on it."""
        return name if name in self._names else self._by_name.get(name)

    def of(self, person: str) -> list[str]:
        """Every known name, the one in use first and the id last."""
        return [*self._names.get(person, ()), person]

    def parts_of(self, person: str) -> set[str]:
        """The lower-case words that could stand for this person: "ines" and "okoro"."""
        names = (name.partition("@")[0] for name in self.of(person))
        return {part.lower() for name in names for part in _PART.findall(name)}

    def is_someones(self, word: str) -> bool:
        return word in self._parts

    def to_mention(self, person: str) -> str | None:
        name = self.of(person)[0]
        return name if person in self._names and "@" not in name else None

    def to_call(self, person: str) -> str | None:
        """A first name, if they have something that reads like one."""
        first = (self.to_mention(person) or "").partition(" ")[0]
        return first if _SPEAKABLE.fullmatch(first) else None

    def _add(self, person: str, names: list[str]) -> None:
        known = self._names.get(person)
        if known is None or not set(names) <= set(known):
            self._names[person] = list(dict.fromkeys([*names, *(known or ())]))
            self._parts |= self.parts_of(person)
            self._by_name |= {name.partition(" ")[0]: person for name in names}

    def to_json(self) -> dict[str, Any]:
        return {"names": self._names, "parts": sorted(self._parts), "by_name": self._by_name}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        names = cls()
        names._names, names._parts, names._by_name = saved["names"], set(saved["parts"]), saved["by_name"]
        return names
