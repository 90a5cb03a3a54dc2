"""The endpoints for an orchestrator and for Prometheus. They need no token, and tell nothing about people."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from sayback import Sayback, SaybackError
from sayback.apps.server.bodies import Done, Refusal
from sayback.apps.server.metrics import Metrics


def router(sayback: Sayback, metrics: Metrics) -> APIRouter:
    routes = APIRouter(tags=["probes"])

    @routes.get("/healthz")
    async def alive() -> Done:
        return Done()

    @routes.get("/readyz", responses={503: {"model": Refusal}})
    def ready() -> Done:
        """Succeeds when the models are loaded and the store can be read."""
        try:
            sayback.refresh()
        except SaybackError:  # Its message names files and hosts.
            raise HTTPException(503, "The store cannot be read. The server's log has the cause.") from None
        return Done()

    @routes.get("/metrics", response_class=PlainTextResponse)
    def scrape() -> Response:
        """Prometheus metrics, over all of this server's workers."""
        return Response(metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
