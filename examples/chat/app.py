"""A one-room chat that embeds Sayback's widget.

The browser talks only to this backend. The backend holds Sayback's token, and says who is writing,
where, and under which messages. Of a request's body it passes on nothing but the draft.
"""

import json
import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any
from urllib.request import ProxyHandler, Request, build_opener

from fastapi import Body, Depends, FastAPI, HTTPException, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse

HERE = Path(__file__).parent
WIDGET = files("sayback.apps.web") / "static" / "sayback-assist.js"
CHANNEL = "engineering"
SAYBACK_URL = os.environ.get("SAYBACK_URL", "http://127.0.0.1:8000").rstrip("/")
TOKEN = os.environ.get("SAYBACK_ASK_TOKEN", "")
# Lin stands in for the rest of the room, so that there is always a message to answer.
LIN_SAYS = ["can you review my PR today?", "thanks for the help!", "we just shipped the new release"]

# A proxy that the environment names has no business reading drafts.
direct = build_opener(ProxyHandler({}))
room = [{"author": "lin", "text": LIN_SAYS[0]}]
app = FastAPI(openapi_url=None)
app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])


def signed_in_user() -> str:
    """Put your own sign-in here, and check that the user may read the channel."""
    return "omar"


User = Annotated[str, Depends(signed_in_user)]
Draft = Annotated[str, Body(embed=True, max_length=10_000)]


def ask(job: str, user: str, **more: str) -> Any:
    body = {"user": user, "channel": CHANNEL, "messages": room[-8:], **more}
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = Request(f"{SAYBACK_URL}/v1/{job}", json.dumps(body).encode(), headers)
    try:
        with direct.open(request, timeout=30) as answer:
            return json.load(answer)
    except OSError as error:
        raise HTTPException(502, "Sayback did not answer. Check SAYBACK_URL and the token.") from error


@app.post("/assist/suggest")
def suggest(user: User) -> Any:
    return ask("suggest", user)


@app.post("/assist/complete")
def complete(user: User, text: Draft) -> Any:
    return ask("complete", user, text=text)


@app.get("/messages", dependencies=[Depends(signed_in_user)])
def messages() -> list[dict[str, str]]:
    return room


@app.post("/messages")
def send(user: User, text: Draft) -> None:
    room.append({"author": user, "text": text})
    room.append({"author": "lin", "text": LIN_SAYS[len(room) // 2 % len(LIN_SAYS)]})


@app.get("/")
def page() -> FileResponse:
    return FileResponse(HERE / "index.html", headers={"Content-Security-Policy": "default-src 'self'"})


@app.get("/chat.js")
def script() -> FileResponse:
    return FileResponse(HERE / "chat.js", media_type="text/javascript")


@app.get("/chat.css")
def style() -> FileResponse:
    return FileResponse(HERE / "chat.css", media_type="text/css")


@app.get("/sayback-assist.js")
def widget() -> Response:
    return Response(WIDGET.read_bytes(), media_type="text/javascript")
