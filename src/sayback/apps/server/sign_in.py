"""Links that sign the page in.

A link ends up in terminals, logs and the browser's history, so it never holds the token. It holds an expiry
time, signed with the token, which any worker can check and which the page exchanges for the token.
"""

import hmac
import time
from collections.abc import Sequence
from datetime import timedelta

from fastapi import APIRouter, HTTPException, Request

# For a link that others may come to see, as in a log or in a browser's command line.
SHORT_LIFE = timedelta(minutes=10)
LONG_LIFE = timedelta(hours=24)


def sign_in_link(url: str, token: str, life: timedelta) -> str:
    """The code is in the fragment, which browsers send neither in a request nor as its `Referer`."""
    return f"{url}/#sign-in={_code(token, str(int(time.time() + life.total_seconds())))}"


def router(admin_tokens: Sequence[str]) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.post("/sign-in")
    async def sign_in(request: Request) -> dict[str, str]:
        """The code comes in a header, so that no stranger's body is ever read."""
        code = request.headers.get("sayback-sign-in", "")
        expiry = code.partition("-")[0]
        for token in admin_tokens:
            if hmac.compare_digest(code.encode(), _code(token, expiry).encode()) and time.time() < int(
                expiry
            ):
                return {"token": token}
        raise HTTPException(401, "That link has expired, or is for another server.")

    return routes


def _code(token: str, expiry: str) -> str:
    signature = hmac.digest(token.encode(), f"sign-in until {expiry}".encode(), "sha256")
    return f"{expiry}-{signature[:16].hex()}"
