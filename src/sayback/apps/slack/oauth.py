"""Lets a person grant the token with which their messages are posted as them."""

import secrets
import threading
import time
from urllib.parse import urljoin

from slack_sdk.oauth import AuthorizeUrlGenerator

from sayback.apps.slack.api import Api
from sayback.apps.slack.config import OAuthClient
from sayback.apps.slack.manifest import COMMAND, USER_SCOPE
from sayback.apps.slack.state import State
from sayback.errors import SaybackError

_LINK_SECONDS = 600


class Connector:
    """A link works once, for ten minutes, and only for the person who asked for it."""

    def __init__(self, api: Api, state: State, client: OAuthClient) -> None:
        self._api, self._state, self._client = api, state, client
        self._links: dict[str, tuple[str, float]] = {}
        self._lock = threading.Lock()

    def link(self, user: str) -> str:
        nonce = secrets.token_urlsafe(32)
        with self._lock:
            self._links = {key: link for key, link in self._links.items() if link[0] != user}
            self._links[nonce] = user, time.monotonic() + _LINK_SECONDS
        return AuthorizeUrlGenerator(
            client_id=self._client.id,
            redirect_uri=self._client.redirect_url,
            user_scopes=[USER_SCOPE],
            authorization_url=urljoin(self._api.reader.base_url, "/oauth/v2/authorize"),
        ).generate(nonce, team=self._api.team)

    def finish(self, nonce: str, code: str) -> None:
        with self._lock:
            user, expiry = self._links.pop(nonce, ("", 0))
        if not user or time.monotonic() > expiry:
            raise SaybackError(f"This link has expired. Type {COMMAND} connect in Slack for a new one.")
        if not code:
            raise SaybackError("You did not allow it, so nothing has changed.")
        grant = self._api.writer.oauth_v2_access(
            client_id=self._client.id,
            client_secret=self._client.secret,
            code=code,
            redirect_uri=self._client.redirect_url,
        )
        if (grant["authed_user"]["id"], grant["team"]["id"]) != (user, self._api.team):
            raise SaybackError(
                f"This link was made for someone else. Type {COMMAND} connect in Slack for yours."
            )
        self._state.set_token(user, grant["authed_user"]["access_token"])
