"""The levels of access, as route classes: `APIRouter(route_class=AdminRoute)`.

They are not dependencies, because FastAPI reads the whole body before it runs those.
"""

from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from hashlib import sha256
from hmac import compare_digest
from typing import Any, Literal

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message, Receive

from sayback.apps.server.options import ADMIN_TOKEN, ServerOptions
from sayback.apps.server.parsing import CheckedRequest

Level = Literal["asking", "administering"]
MAX_BODY = 32 * 2**20
MAX_UPLOAD = 16 * 2**30
# What a worker holds of all the bodies in progress. Small ones are let in even then, so that typing goes on.
MAX_HELD = 4 * MAX_BODY
_SMALL_BODY = 2**18
# A caller may send these with every request, whether or not the endpoint has a use for them.
_CONTEXT_KEYS = ("user", "channel", "to", "location")


class Access:
    """One worker's tokens, and its count of the requests and bytes in progress."""

    def __init__(self, options: ServerOptions) -> None:
        self._options = options
        self._admin = [_digest(token) for token in options.admin_tokens]
        self._ask = [_digest(token) for token in options.ask_tokens]
        # By endpoint, so that writes which wait for the store leave room for suggestions.
        self._busy: Counter[str] = Counter()
        self._held = 0

    @contextmanager
    def entered(self, endpoint: str) -> Iterator[None]:
        if self._busy[endpoint] >= self._options.max_requests:
            reason = f"{self._busy[endpoint]} requests like this are already in progress. Try again shortly."
            raise HTTPException(429, reason, {"Retry-After": "1"})
        self._busy[endpoint] += 1
        try:
            yield
        finally:
            self._busy[endpoint] -= 1

    @contextmanager
    def receiving(self, receive: Receive, limit: int, *, is_held: bool) -> Iterator[Receive]:
        """Count a body as it arrives, as it need not state its size."""
        size = 0

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            part = len(message.get("body", b""))
            size += part
            self._held += part if is_held else 0
            if size > limit:
                raise _too_large(limit)
            if is_held and part and size > _SMALL_BODY and self._held > MAX_HELD:
                reason = "Too many large requests are in progress. Try again shortly."
                raise HTTPException(429, reason, {"Retry-After": "1"})
            return message

        try:
            yield counting
        finally:
            self._held -= size if is_held else 0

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
    holds_body = True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, keys = super().get_route_handler(), self._known_keys()

        async def admitted(request: Request) -> Response:
            access: Access = request.app.state.access
            access.check_token(self.level, request.headers.get("authorization", ""))
            if int(request.headers.get("content-length", 0)) > self.max_body:
                raise _too_large(self.max_body)
            with (
                access.entered(self.unique_id),
                access.receiving(request.receive, self.max_body, is_held=self.holds_body) as receive,
            ):
                return await handle(CheckedRequest(request.scope, receive, keys=keys))

        return admitted

    def _known_keys(self) -> set[str] | None:
        """Those of the body's type. Records ignore other keys, as a file's may be another program's."""
        body = self.body_field.field_info.annotation if self.body_field else None
        fields = getattr(body, "__pydantic_fields__", None)
        return None if fields is None else {*fields, *_CONTEXT_KEYS}


class AdminRoute(AskingRoute):
    """Open to the administering token alone."""

    level = "administering"


class UploadRoute(AdminRoute):
    """For endpoints that read `request.stream()`, and so never hold the body in memory."""

    max_body = MAX_UPLOAD
    holds_body = False


def _digest(token: str) -> bytes:
    """Digests are all of one length, so comparing them does not reveal a token's."""
    return sha256(token.encode()).digest()


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is larger than {limit // 2**20:,} MiB. Send it in smaller parts.")
