"""The endpoints that change or reveal what is stored, and so need the administering token."""

from fastapi import APIRouter

from sayback import Changes, Channel, Sayback, TapRates
from sayback.apps.server.access import AdminRoute
from sayback.apps.server.bodies import Done, Interactions, Messages


def router(sayback: Sayback) -> APIRouter:
    routes = APIRouter(route_class=AdminRoute, tags=["administering"])

    @routes.post("/v1/messages")
    def add_messages(body: Messages) -> Changes:
        """Store messages, edits and deletions. Sending one twice changes nothing."""
        return sayback.add(body.messages)

    @routes.post("/v1/channels")
    def describe_channel(channel: Channel) -> Done:
        """Say what a channel is called and who may read it. A field left out keeps its value."""
        sayback.add([channel])
        return Done()

    @routes.post("/v1/interactions")
    def add_interactions(body: Interactions) -> Changes:
        """Store comments, likes, views, profile views and chat requests, for the social graph."""
        return sayback.add(body.interactions)

    @routes.get("/v1/feedback")
    def tap_rates() -> TapRates:
        """Tap rates, overall and by position and intent."""
        return sayback.tap_rates()

    return routes
