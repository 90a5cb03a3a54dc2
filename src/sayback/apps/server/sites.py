"""Keeps out other sites that are open in the same browser."""

from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sayback.apps.server.options import ServerOptions

# Each is added unless the endpoint has set its own.
_HEADERS = (
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"SAMEORIGIN"),
)


class SameSite:
    def __init__(self, app: ASGIApp, options: ServerOptions) -> None:
        self._app = app
        self._hosts = ("localhost", *(host.lower() for host in (options.host, *options.allowed_hosts)))
        self._origins = {origin.lower().encode() for origin in options.allowed_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = message.get("headers", [])
                present = {name for name, _ in headers}
                message["headers"] = [*headers, *(each for each in _HEADERS if each[0] not in present)]
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host = headers.get(b"host", b"").lower()
        if not _is_allowed(host, self._hosts):
            reason = "This server does not go by the name in Host. Add it to SAYBACK_ALLOWED_HOSTS."
            return JSONResponse({"detail": reason}, 400)
        if (origin := headers.get(b"origin")) is not None:
            is_ours = origin in self._origins or origin in (b"http://" + host, b"https://" + host)
        else:
            # Browsers send no Origin for images, scripts, frames and links. Only a link to the page may pass.
            is_ours = headers.get(b"sec-fetch-site", b"none") in (b"none", b"same-origin") or (
                (scope["method"], scope["path"], headers.get(b"sec-fetch-dest")) == ("GET", "/", b"document")
            )
        if not is_ours:
            reason = "Other sites may not use this server. Call it from your backend."
            return JSONResponse({"detail": reason}, 403)
        return None


@lru_cache(maxsize=64)
def _is_allowed(header: bytes, patterns: tuple[str, ...]) -> bool:
    """Any address passes, as probes use those: a site can point only a name of its own at this server."""
    try:
        name = urlsplit(f"//{header.decode()}").hostname or ""
        return any(fnmatchcase(name.removesuffix("."), each) for each in patterns) or bool(ip_address(name))
    except ValueError:
        return False
