"""Puts the API and the page together."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from sayback import Sayback, SaybackError
from sayback.apps import web
from sayback.apps.server import administering, asking, probes, sign_in
from sayback.apps.server.access import Access
from sayback.apps.server.answering import Answering
from sayback.apps.server.bodies import Refusal
from sayback.apps.server.metrics import Metrics
from sayback.apps.server.options import ServerOptions
from sayback.apps.server.parsing import MOST_FAULTS
from sayback.apps.server.recording import Recording
from sayback.apps.server.sites import SameSite

_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body cannot be decoded, or the Host is not allowed.",
        401: "The token is missing or wrong.",
        403: "The token is not for this, or the request comes from another site.",
        413: "The body is too large.",
        429: "Too many requests are in progress.",
        503: "The store or the models cannot be used at present.",
    }.items()
}

logger = logging.getLogger("sayback")


def create_app(sayback: Sayback, options: ServerOptions | None = None) -> FastAPI:
    options = (options or ServerOptions()).for_home(sayback.create().home)
    answering, metrics = Answering(sayback), Metrics(sayback)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with sayback.admin.keeping_up(retrain=options.retrain):
            await asyncio.to_thread(sayback.admin.refresh)
            answering.completion.start()
            yield

    # FastAPI's own documentation pages load scripts from another host, so only the schema is served.
    # Its telemetry would pass details of requests to any exporter that the environment sets up.
    app = FastAPI(
        title="Sayback",
        version=version("sayback"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={RequestValidationError: _refuse, SaybackError: _fail},
    )
    app.state.access = Access(options)
    # This only tells the schema about tokens. The route classes check them.
    bearer = [Security(HTTPBearer(auto_error=False))]
    for routes in (asking.router(sayback, answering, metrics), administering.router(sayback)):
        app.include_router(routes, responses=_REFUSALS, dependencies=bearer)
    app.include_router(probes.router(sayback, metrics))
    app.include_router(sign_in.router(options.admin_tokens))
    app.include_router(web.router(sayback))
    if options.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.lower() for origin in options.allowed_origins],
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    app.add_middleware(SameSite, options)
    app.add_middleware(Recording, metrics, log_requests=options.log_requests)
    return app


async def _refuse(request: Request, error: RequestValidationError) -> Response:
    """Name each field and its fault, never its value."""
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()[:MOST_FAULTS]]
    if isinstance(error.body, bytes):
        faults[0]["msg"] = "Send JSON, with the header `Content-Type: application/json`"
    # As ASCII, because the name of a field may not be valid Unicode.
    return Response(json.dumps({"detail": faults}), 422, media_type="application/json")


async def _fail(request: Request, error: SaybackError) -> Response:
    # The API's errors are about the store and the models. The page's can quote what was typed.
    if request.scope["path"].startswith("/v1/"):
        logger.error("%s", error)
    return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})
