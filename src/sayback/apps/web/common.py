"""What the page's routes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Body, HTTPException

from sayback import Conversation, Sayback, SaybackError
from sayback.message import Id

Json = dict[str, Any]
# These come in bodies and not in URLs, which proxies log.
IdField = Annotated[Id, Body(embed=True)]
SearchField = Annotated[str, Body(embed=True, max_length=200)]
_EVERYONE = 2**31


@contextmanager
def blaming_the_request() -> Iterator[None]:
    """The server would otherwise take a `SaybackError` for a fault of its own."""
    try:
        yield
    except SaybackError as error:
        raise HTTPException(422, str(error)) from error


def everyone(sayback: Sayback) -> dict[str, Json]:
    """All who have written, by id, the most active first."""
    return {
        each.person: {"id": each.person, "name": each.name, "messages": each.messages}
        for each in sayback.authors(limit=_EVERYONE)
    }


def described(conversation: Conversation) -> Json:
    """A private chat that has no name of its own goes by its people's."""
    name, people = conversation.name, sorted(conversation.participants.values())
    is_nameless = name == conversation.channel or name.startswith("mpdm-")
    if conversation.direct and is_nameless and people:
        name = ", ".join(people)
    return {
        "id": conversation.channel,
        "name": name,
        "public": conversation.public,
        "messages": conversation.messages,
    }
