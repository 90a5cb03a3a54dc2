"""The HTTP API. The caller vouches for `user`, so it listens on loopback only."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import to_json
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from threadpoolctl import threadpool_limits

from sayback import (
    Changes,
    Channel,
    Completions,
    Feedback,
    Interaction,
    Message,
    Sayback,
    SaybackError,
    Suggestions,
    TapRates,
    Turn,
)
from sayback.message import RECORD, Id, Location, Text

HOST = "127.0.0.1"
MAX_BODY = 32 * 2**20
MAX_BATCH = 10_000
_REFRESH_SECONDS = 1.0

logger = logging.getLogger("sayback")


def _without_nulls(value: Any) -> Any:
    return (
        {key: each for key, each in value.items() if each is not None} if isinstance(value, dict) else value
    )


NullMeansAbsent = BeforeValidator(_without_nulls)


class SuggestRequest(BaseModel):
    model_config = RECORD

    messages: list[Turn] = Field(min_length=1, max_length=MAX_BATCH, description="Oldest first.")
    user: Id | None = Field(None, description="The person being helped.")
    channel: Id | None = None
    to: list[Id] | None = Field(None, max_length=MAX_BATCH)
    location: Location | None = None
    always: bool | None = Field(False, description="Give the best guess even when it is not worth showing.")


class CompleteRequest(BaseModel):
    model_config = RECORD

    text: Text = Field(description="All that has been typed, up to the cursor.")
    user: Id | None = Field(None, description="The person typing.")
    channel: Id | None = None
    to: list[Id] | None = Field(None, max_length=MAX_BATCH)
    messages: list[Turn] | None = Field(None, max_length=MAX_BATCH, description="On screen, oldest first.")


class Messages(BaseModel):
    messages: list[Annotated[Message, NullMeansAbsent]] = Field(max_length=MAX_BATCH)


class Interactions(BaseModel):
    interactions: list[Annotated[Interaction, NullMeansAbsent]] = Field(max_length=MAX_BATCH)


class Status(BaseModel):
    status: str = "ok"


def create_app(sayback: Sayback) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(_keep_fresh(sayback))
        yield
        watcher.cancel()
        with suppress(asyncio.CancelledError):
            await watcher

    # FastAPI's own documentation pages load scripts from another host, so only the schema is served.
    # Its telemetry would pass details of requests to any exporter that the environment sets up.
    app = FastAPI(
        title="Sayback",
        version=version("sayback"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    # A web page could otherwise point its own host name at this server and read the answers.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])

    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()[:10]]
        return JSONResponse({"detail": faults}, 422)

    @app.exception_handler(SaybackError)
    def fail(request: Request, error: SaybackError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 503)

    @app.post("/v1/suggest", response_model=Suggestions)
    def suggest(body: SuggestRequest) -> Response:
        """Up to three replies to the last message. Asking stores nothing."""
        answer = sayback.suggest(
            body.messages,
            user=body.user,
            channel=body.channel,
            to=body.to or (),
            location=body.location or (),
            always=bool(body.always),
        )
        return _as_json(answer)

    @app.post("/v1/complete", response_model=Completions)
    def complete(body: CompleteRequest) -> Response:
        """Up to three words for the one being typed, and perhaps a phrase. Asking stores nothing."""
        answer = sayback.complete(
            body.text, user=body.user, channel=body.channel, to=body.to or (), messages=body.messages or ()
        )
        return _as_json(answer)

    @app.post("/v1/messages")
    def add_messages(body: Messages) -> Changes:
        """Store messages, edits and deletions. Sending one twice changes nothing."""
        return sayback.add(body.messages)

    @app.post("/v1/channels")
    def describe_channel(channel: Channel) -> Status:
        """Say what a channel is called and who may read it. A field left out keeps its value."""
        sayback.add([channel])
        return Status()

    @app.post("/v1/interactions")
    def add_interactions(body: Interactions) -> Changes:
        """Store comments, likes, views, profile views and chat requests, for the social graph."""
        return sayback.add(body.interactions)

    @app.post("/v1/feedback")
    def add_feedback(feedback: Annotated[Feedback, NullMeansAbsent]) -> Status:
        """Record which suggestions were shown, and which was tapped."""
        sayback.add([feedback])
        return Status()

    @app.get("/v1/feedback")
    def tap_rates() -> TapRates:
        """Tap rates, overall and by position and intent."""
        return sayback.tap_rates()

    @app.get("/healthz")
    async def alive() -> Status:
        return Status()

    @app.get("/readyz")
    def ready() -> Status:
        """Succeeds when the models are loaded and the store can be read."""
        sayback.refresh()
        return Status()

    return app


def _as_json(answer: object) -> Response:
    """Given the object itself, FastAPI would check it on a second trip to its thread pool."""
    return Response(to_json(answer), media_type="application/json")


def serve(sayback: Sayback, port: int) -> None:
    sayback.warm_up()
    threadpool_limits(1, "blas")  # A request's matrices are too small to share out.
    uvicorn.run(create_app(sayback), host=HOST, port=port, access_log=False)


async def _keep_fresh(sayback: Sayback) -> None:
    """Take up new bundles and imports between requests, so that no request has to."""
    while True:
        await asyncio.sleep(_REFRESH_SECONDS)
        try:
            await asyncio.to_thread(sayback.refresh)
        except SaybackError as error:
            logger.error("%s", error)
