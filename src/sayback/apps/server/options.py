"""What an operator chooses about a server."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal

from sayback import SaybackError

ASK_TOKEN = "SAYBACK_ASK_TOKEN"
ADMIN_TOKEN = "SAYBACK_ADMIN_TOKEN"
_TOKEN = re.compile(r"[!-~]{16,}")
_HOST_NAME = re.compile(r"\*|(\*\.)?[\w.-]+")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]+")
_MAKE_ONE = 'Make one with `python -c "import secrets; print(secrets.token_urlsafe())"`.'


def listed(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerOptions:
    """Tokens come from the environment unless given. Each level may have several, so that they can rotate."""

    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    ask_tokens: tuple[str, ...] = field(default_factory=lambda: listed(os.getenv(ASK_TOKEN, "")), repr=False)
    admin_tokens: tuple[str, ...] = field(
        default_factory=lambda: listed(os.getenv(ADMIN_TOKEN, "")), repr=False
    )
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    # For each worker and endpoint.
    max_requests: int = 128
    retrain: bool = True
    log_format: Literal["text", "json"] = "text"
    log_requests: bool = False

    def __post_init__(self) -> None:
        for name, tokens in ((ASK_TOKEN, self.ask_tokens), (ADMIN_TOKEN, self.admin_tokens)):
            if not all(map(_TOKEN.fullmatch, tokens)):
                raise SaybackError(f"{name} needs 16 or more ASCII characters without spaces. {_MAKE_ONE}")
        if set(self.ask_tokens) & set(self.admin_tokens):
            raise SaybackError(f"{ASK_TOKEN} and {ADMIN_TOKEN} must differ. {_MAKE_ONE}")
        for host in self.allowed_hosts:
            if not _HOST_NAME.fullmatch(host):
                raise SaybackError(f"{host!r} is not a host name. Give it without a scheme or a port.")
        for origin in self.allowed_origins:
            if not _ORIGIN.fullmatch(origin):
                raise SaybackError(f"{origin!r} is not an origin. Write it like https://chat.example.com.")
        outside = [*(() if _is_loopback(self.host) else [self.host]), *self.allowed_hosts]
        if (outside := [*outside, *self.allowed_origins]) and not self.needs_token:
            raise SaybackError(
                f"Serving {outside[0]!r} would let others read people's messages. "
                f"Set {ASK_TOKEN} and {ADMIN_TOKEN}. {_MAKE_ONE}"
            )

    @property
    def needs_token(self) -> bool:
        return bool(self.ask_tokens or self.admin_tokens)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
