"""Parses JSON so that every string in it can be stored and encoded."""

import json
import re
from typing import Any

from sayback.sources.skipping import Skip

# Escaped backslashes and whole surrogate pairs are matched only in order to step over them.
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2})|(?P<nul>u0000))",
    re.IGNORECASE,
)
# Python writes NaN for a missing value, though JSON has no such word.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class BadJson(Skip):
    pass


def parse_json(text: str) -> Any:
    """Half an emoji, left by a program that cut text short, becomes U+FFFD. NULs are dropped.

    Bytes that were not text are expected as "backslashreplace" leaves them, which JSON does not allow.
    """
    try:
        return _DECODER.decode(mend_escapes(text))
    except (ValueError, RecursionError) as error:
        is_encoding = isinstance(error, json.JSONDecodeError) and error.doc.startswith("\\x", error.pos)
        raise BadJson("not UTF-8 text" if is_encoding else "not valid JSON") from None


def mend_escapes(text: str) -> str:
    return _ESCAPE.sub(_mend, text)


def _mend(escape: re.Match[str]) -> str:
    return "\ufffd" if escape["half"] else "" if escape["nul"] else escape[0]
