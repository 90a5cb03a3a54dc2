"""Parses JSON so that every string in it can be stored and encoded."""

import json
import re
from typing import Any

from pydantic import ValidationError

# Escaped backslashes and whole surrogate pairs are matched only in order to step over them.
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2})|(?P<nul>u0000))",
    re.IGNORECASE,
)


class BadJson(Exception):
    """Its message is the reason to give for skipping."""


def parse_json(content: bytes) -> Any:
    """Half an emoji, left by a program that cut text short, becomes U+FFFD. NULs are dropped."""
    try:
        return json.loads(mend_escapes(content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise BadJson("not UTF-8 text") from error
    except (ValueError, RecursionError) as error:
        raise BadJson("not valid JSON") from error


def mend_escapes(text: str) -> str:
    return _ESCAPE.sub(_mend, text)


def reason_for(error: ValidationError) -> str:
    """The top-level key and its fault. Deeper keys and positions vary, and would split the tally."""
    fault = error.errors(include_input=False)[0]
    return f"{fault['loc'][0]}: {fault['msg']}" if fault["loc"] else "not a JSON object"


def _mend(escape: re.Match[str]) -> str:
    return "\ufffd" if escape["half"] else "" if escape["nul"] else escape[0]
