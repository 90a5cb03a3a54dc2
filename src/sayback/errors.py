"""The error that users are meant to read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class SaybackError(Exception):
    """Something that the user can put right. The message gives the cause and the remedy."""


def first_fault(error: "ValidationError") -> str:
    """Name the field and its fault. Never the value, which may be someone's text."""
    fault = error.errors(include_input=False)[0]
    field = ".".join(map(str, fault["loc"]))
    return f"{field}: {fault['msg']}" if field else fault["msg"]
