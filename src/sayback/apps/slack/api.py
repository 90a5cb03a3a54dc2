"""Calling Slack, and saying what went wrong without quoting anybody."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.error import URLError

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler, RetryHandler
from slack_sdk.http_retry.builtin_handlers import ServerErrorRetryHandler

from sayback.apps.slack.config import Access
from sayback.apps.slack.manifest import PRIVATE_SCOPES, SCOPES
from sayback.errors import SaybackError

Json = dict[str, Any]

DEAD_TOKEN = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}
UNSEEN_CHANNEL = {
    "channel_not_found",
    "not_in_channel",
    "missing_scope",
    "access_denied",
    "team_access_not_granted",
    "method_not_supported_for_channel_type",
}
_TIMEOUT_SECONDS = 15

logger = logging.getLogger("sayback.slack")
# Bolt and the SDK log whole requests and responses, even at INFO, so they are given no voice.
MUTE = logging.Logger("sayback.slack.sdk")
MUTE.disabled = True


class Api:
    """One workspace's Web API, as the bot."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self.reader = self.client(
            RateLimitErrorRetryHandler(20), ConnectionErrorRetryHandler(2), ServerErrorRetryHandler(2)
        )
        # A write whose answer was lost may have happened, so only a 429 is tried again.
        self.writer = self.client(RateLimitErrorRetryHandler(3))
        # For what would be out of date after a wait.
        self.hasty = self.client()
        with explained("SLACK_BOT_TOKEN"):
            identity = self.reader.auth_test()
        self.team: str = identity["team_id"]
        self.team_name: str = identity["team"]
        self.bot_user: str = identity["user_id"]
        self.bot: str = identity["bot_id"]
        headers = {name.lower(): value for name, value in identity.headers.items()}
        scopes = set(headers.get("x-oauth-scopes", "").replace(",", " ").split()) or set(SCOPES)
        self.reads_private = not scopes.isdisjoint(PRIVATE_SCOPES)
        if missing := sorted({*SCOPES, *(PRIVATE_SCOPES if self.reads_private else ())} - scopes):
            raise SaybackError(
                f"The bot lacks the scopes {', '.join(missing)}. "
                "Give the app the manifest from `sayback slack manifest`, and install it again."
            )

    def client(self, *retries: RetryHandler, token: str | None = None) -> WebClient:
        return WebClient(
            token=token or self._access.bot_token,
            base_url=self._access.api_url,
            timeout=_TIMEOUT_SECONDS,
            retry_handlers=list(retries),
            logger=MUTE,
        )

    def as_person(self, token: str) -> WebClient:
        return self.client(*self.writer.retry_handlers, token=token)

    def pages(self, method: str, key: str, *, limit: int = 200, **arguments: str) -> Iterator[list[Any]]:
        """A short or empty page is not the end: only an empty cursor is."""
        cursor: dict[str, str] = {}
        while True:
            page = self.reader.api_call(method, params={"limit": limit, **arguments, **cursor})
            yield page[key]
            if not (following := (page["response_metadata"] or {}).get("next_cursor")):
                return
            cursor = {"cursor": following}

    def every(self, method: str, key: str, *, limit: int = 200, **arguments: str) -> list[Any]:
        return [item for page in self.pages(method, key, limit=limit, **arguments) for item in page]

    def respond(self, response_url: str, message: Json) -> None:
        """Answer where an interaction happened, which works even where the bot is not a member."""
        hook = WebhookClient(
            response_url, timeout=_TIMEOUT_SECONDS, retry_handlers=self.writer.retry_handlers, logger=MUTE
        )
        if (status := hook.send_dict({"replace_original": False, **message}).status_code) != 200:
            raise SaybackError(f"Slack no longer takes answers here (HTTP {status}). Start again.")


def code_of(error: SlackApiError) -> str:
    code = error.response.get("error") if hasattr(error.response, "get") else None
    return code if isinstance(code, str) and code.isidentifier() else "unknown_error"


def describe(error: Exception) -> str:
    """Other errors' own words may hold a message or a token, so only their kind and place are given."""
    if isinstance(error, SaybackError):
        return str(error)
    if isinstance(error, SlackApiError):
        return f"Slack answered {code_of(error)}."
    if isinstance(error, URLError | ConnectionError | TimeoutError):
        return f"Slack could not be reached ({type(getattr(error, 'reason', error)).__name__})."
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return f"{type(error).__name__} at " + ", ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames)


@contextmanager
def logged(doing: str) -> Iterator[None]:
    """For work that nobody waits for: one failure must not end the app."""
    try:
        yield
    except Exception as error:
        logger.error("Could not %s. %s", doing, describe(error))


@contextmanager
def explained(token_name: str) -> Iterator[None]:
    """For work that the operator waits for."""
    try:
        yield
    except SlackApiError as error:
        remedy = f"Check {token_name}, and that the app is still installed with its manifest's scopes."
        raise SaybackError(f"{describe(error)} {remedy}") from None
    except (URLError, ConnectionError, TimeoutError) as error:
        raise SaybackError(f"{describe(error)} Check the network, and HTTPS_PROXY if you need one.") from None
