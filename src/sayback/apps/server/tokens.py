"""The admin token that a home keeps for servers that are given none."""

import os
import re
import secrets
from pathlib import Path

from sayback import SaybackError
from sayback.files import make_private

TOKEN_FILE = "admin-token"
_FIRST_LINE = re.compile(rb"(sayback_[\w-]{43})\r?\n")


def home_token(home: Path) -> str:
    """Read the home's token, and create it on first use."""
    path = home / TOKEN_FILE
    try:
        if not path.exists() or not path.stat().st_size:
            _append_token(path)
        if path.stat().st_mode & 0o077:  # A copy of a home may have lost its modes.
            make_private(path)
        found = _FIRST_LINE.match(path.read_bytes())
    except OSError as error:
        raise SaybackError(f"Cannot keep the server's token in {path}: {error.strerror}.") from error
    if found is None:
        raise SaybackError(f"{path} does not hold a token of Sayback's. Remove it, and a new one is made.")
    return found[1].decode()


def _append_token(path: Path) -> None:
    """Processes that start together may each append a line. They agree, as all use the first.

    With a rename, the last of them would replace a token that another already serves.
    """
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(f"sayback_{secrets.token_urlsafe(32)}\n".encode())
        os.fsync(file.fileno())
