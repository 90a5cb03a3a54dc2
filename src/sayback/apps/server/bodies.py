"""The JSON that requests and answers carry, where the library has no type for it."""

from typing import Annotated, Any, Self

from fastapi import Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import to_json

from sayback import Interaction, Message, Person, Turn
from sayback.message import RECORD, Id, Location, Text

MAX_BATCH = 10_000


def _without_nulls(value: Any) -> Any:
    return (
        {key: each for key, each in value.items() if each is not None} if isinstance(value, dict) else value
    )


NullMeansAbsent = BeforeValidator(_without_nulls)


class SuggestRequest(BaseModel):
    model_config = RECORD

    messages: list[Turn] = Field(min_length=1, max_length=MAX_BATCH, description="Oldest first.")
    user: Id | None = Field(None, description="The person being helped.")
    channel: Id | None = None
    to: list[Id] | None = Field(None, max_length=MAX_BATCH)
    location: Location | None = None
    always: bool | None = Field(False, description="Give the best guess even when it is not worth showing.")


class CompleteRequest(BaseModel):
    model_config = RECORD

    text: Text = Field(description="All that has been typed, up to the cursor.")
    user: Id | None = Field(None, description="The person typing.")
    channel: Id | None = None
    to: list[Id] | None = Field(None, max_length=MAX_BATCH)
    messages: list[Turn] | None = Field(None, max_length=MAX_BATCH, description="On screen, oldest first.")


class RouteRequest(BaseModel):
    model_config = RECORD

    text: Text
    user: Id | None = Field(None, description="The author. Only channels that they can read are named.")
    channel: Id | None = Field(None, description="Where it is about to be posted.")
    thread: Id | None = Field(None, description="The thread that it replies in.")
    among: list[Id] | None = Field(None, max_length=MAX_BATCH, description="Choose from these channels.")


class Messages(BaseModel):
    messages: list[Annotated[Message, NullMeansAbsent]] = Field(max_length=MAX_BATCH)


class Interactions(BaseModel):
    interactions: list[Annotated[Interaction, NullMeansAbsent]] = Field(max_length=MAX_BATCH)


class People(BaseModel):
    people: list[Annotated[Person, NullMeansAbsent]] = Field(max_length=MAX_BATCH)


class ForgetRequest(BaseModel):
    """A `user`, a `channel`, or a `channel` and a `message` in it."""

    # Ignoring a misspelt `message` would erase its whole channel.
    model_config = RECORD | ConfigDict(extra="forbid")

    user: Id | None = None
    channel: Id | None = None
    message: Id | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        given = self.model_fields_set
        if given not in ({"user"}, {"channel"}, {"channel", "message"}) or not all(
            getattr(self, name) for name in given
        ):
            raise ValueError("give a user, a channel, or a channel and a message in it, and no null")
        return self


class Forgotten(BaseModel):
    erased: int = Field(description="How many messages went.")


class ExportRequest(BaseModel):
    model_config = RECORD

    user: Id


class Done(BaseModel):
    status: str = "ok"


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and what to do about it.")


def as_json(answer: object) -> Response:
    """Given the object itself, FastAPI would validate it first."""
    return Response(to_json(answer), media_type="application/json")
