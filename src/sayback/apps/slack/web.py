"""The HTTP side: Slack's signed requests, and the page that OAuth returns to."""

from slack_bolt import App, BoltRequest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from sayback.apps.slack.api import describe, logger
from sayback.apps.slack.config import EVENTS_PATH, OAUTH_PATH
from sayback.apps.slack.oauth import Connector
from sayback.errors import SaybackError

MOST_BYTES = 2**20
_UNCACHED = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


def create_site(bolt: App | None, connector: Connector | None) -> Starlette:
    """Each of the two has a route only if it is given."""

    async def events(request: Request) -> Response:
        assert bolt
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                return PlainTextResponse("Too large.", 413)
        try:
            parsed = BoltRequest(body=body.decode("utf-8"), headers=dict(request.headers))
        except Exception:  # Bolt parses a body before it checks the signature, and expects Slack's shapes.
            return PlainTextResponse("Not a request from Slack.", 400)
        answer = await run_in_threadpool(bolt.dispatch, parsed)
        if answer.status == 401:
            logger.warning(
                "Refused a request with a bad signature. Check SLACK_SIGNING_SECRET and the clock."
            )
        return Response(answer.body, answer.status, answer.first_headers())

    def connected(request: Request) -> Response:
        assert connector
        try:
            connector.finish(request.query_params.get("state", ""), request.query_params.get("code", ""))
        except SaybackError as error:
            return PlainTextResponse(str(error), 400, _UNCACHED)
        except Exception as error:
            logger.error("Could not connect a person. %s", describe(error))
            return PlainTextResponse("That did not work. Ask whoever runs Sayback.", 502, _UNCACHED)
        return PlainTextResponse("You are connected, and can close this tab.", 200, _UNCACHED)

    routes = [Route("/healthz", lambda _: PlainTextResponse("ok"))]
    routes += [Route(EVENTS_PATH, events, methods=["POST"])] if bolt else []
    routes += [Route(OAUTH_PATH, connected)] if connector else []
    return Starlette(routes=routes)
