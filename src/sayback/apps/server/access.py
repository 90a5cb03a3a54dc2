"""The levels of access, as route classes: `APIRouter(route_class=AdminRoute)`.

They are not dependencies, because FastAPI reads the whole body before it runs those.
"""

from collections import Counter
from collections.abc import Callable, Coroutine
from hashlib import sha256
from hmac import compare_digest
from typing import Any, Literal

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message, Receive

from sayback.apps.server.options import ADMIN_TOKEN, ServerOptions

Level = Literal["asking", "administering"]
MAX_BODY = 32 * 2**20
MAX_UPLOAD = 16 * 2**30


class Access:
    """One worker's tokens, and its count of requests in progress."""

    def __init__(self, options: ServerOptions) -> None:
        self._options = options
        self._admin = [_digest(token) for token in options.admin_tokens]
        self._ask = [_digest(token) for token in options.ask_tokens]
        # By endpoint, so that writes which wait for the store leave room for suggestions.
        self._busy: Counter[str] = Counter()

    def enter(self, endpoint: str) -> None:
        if self._busy[endpoint] >= self._options.max_requests:
            reason = f"{self._busy[endpoint]} requests like this are already in progress. Try again shortly."
            raise HTTPException(429, reason, {"Retry-After": "1"})
        self._busy[endpoint] += 1

    def leave(self, endpoint: str) -> None:
        self._busy[endpoint] -= 1

    def check_token(self, level: Level, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        given = _digest(token.strip() if scheme.lower() == "bearer" else "")
        if any(compare_digest(given, each) for each in self._admin):
            return
        if not any(compare_digest(given, each) for each in self._ask):
            reason = (
                "The token is missing or wrong. Send `Authorization: Bearer TOKEN`. "
                "On the server's machine, `sayback token show` prints the admin token."
            )
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})
        if level != "asking":
            raise HTTPException(403, f"That token is for asking. This needs the one in {ADMIN_TOKEN}.")


class AskingRoute(APIRoute):
    """Open to either token."""

    level: Level = "asking"
    max_body = MAX_BODY

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def admitted(request: Request) -> Response:
            access: Access = request.app.state.access
            access.check_token(self.level, request.headers.get("authorization", ""))
            access.enter(self.unique_id)
            try:
                if int(request.headers.get("content-length", 0)) > self.max_body:
                    raise _too_large(self.max_body)
                return await handle(Request(request.scope, _limited(request.receive, self.max_body)))
            finally:
                access.leave(self.unique_id)

        return admitted


class AdminRoute(AskingRoute):
    """Open to the administering token alone."""

    level = "administering"


class UploadRoute(AdminRoute):
    """For endpoints that read `request.stream()`, and so never hold the body in memory."""

    max_body = MAX_UPLOAD


def _digest(token: str) -> bytes:
    """Digests are all of one length, so comparing them does not reveal a token's."""
    return sha256(token.encode()).digest()


def _limited(receive: Receive, limit: int) -> Receive:
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise _too_large(limit)
        return message

    return counting


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is larger than {limit // 2**20:,} MiB. Send it in smaller parts.")
