"""Parses JSON so that every string in it can be stored and encoded."""

import json
import re
from typing import Any

from sayback.sources.skipping import Skip

# Escaped backslashes and whole surrogate pairs are matched only in order to step over them.
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2})|(?P<nul>u0000|x00)"
    r"|x(?P<control>[01][0-9a-f]))",
    re.IGNORECASE,
)
# Some versions of Telegram Desktop leave the quotation marks off a custom emoji's file.
_BARE_PATH = re.compile(r'"document_id": (?:\(|\w+/)[^"\r\n]*?(?=,?\r?\n)')
# Python writes NaN for a missing value, though JSON has no such word.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class BadJson(Skip):
    pass


def parse_json(text: str) -> Any:
    """Half an emoji, left by a program that cut text short, becomes U+FFFD. NULs are dropped.

    Bytes that were not text are expected as "backslashreplace" leaves them, which JSON does not allow.
    """
    try:
        return _DECODER.decode(mend(text))
    except (ValueError, RecursionError) as error:
        is_encoding = isinstance(error, json.JSONDecodeError) and error.doc.startswith("\\x", error.pos)
        raise BadJson("not UTF-8 text" if is_encoding else "not valid JSON") from None


def mend(text: str) -> str:
    """Puts right what exporters are known to write, and JSON or the store does not allow."""
    return _ESCAPE.sub(_mended, _BARE_PATH.sub('"document_id": null', text))


def _mended(escape: re.Match[str]) -> str:
    if escape["control"]:  # Telegram Desktop long wrote these as C does.
        return f"\\u00{escape['control']}"
    return "\ufffd" if escape["half"] else "" if escape["nul"] else escape[0]
