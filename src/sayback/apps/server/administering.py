"""The endpoints that change or reveal what is stored, and so need the administering token."""

from fastapi import APIRouter, Response

from sayback import Changes, Channel, Placement, Sayback, Status, TapRates
from sayback.apps.server.access import AdminRoute
from sayback.apps.server.bodies import (
    Done,
    ExportRequest,
    ForgetAnswer,
    ForgetRequest,
    Interactions,
    Messages,
    PeopleBody,
)


class JsonLinesResponse(Response):
    media_type = "application/x-ndjson"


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

    @routes.post("/v1/people")
    def describe_people(body: PeopleBody) -> Done:
        """Say what people are called, where they are, and who is a guest."""
        guests = sayback.store.guests({each.person for each in body.people})
        guests |= {each.person for each in body.people if each.guest}
        sayback.add(each.applied(was_guest=each.person in guests) for each in body.people)
        return Done()

    @routes.post("/v1/interactions")
    def add_interactions(body: Interactions) -> Changes:
        """Store comments, likes, views, profile views and chat requests, for the social graph."""
        return sayback.add(body.interactions)

    @routes.post("/v1/placements")
    def confirm_placement(placement: Placement) -> Done:
        """Say that a stored message belongs where it was posted, as when its author declines a nudge."""
        sayback.add([placement])
        return Done()

    @routes.get("/v1/feedback")
    def tap_rates() -> TapRates:
        """Tap rates, overall and by position and intent."""
        return sayback.review.tap_rates()

    @routes.post("/v1/forget")
    def forget(body: ForgetRequest) -> ForgetAnswer:
        """Erase for good. No replica offers the text from now on, and the next rebuild clears the files."""
        return ForgetAnswer(erased=sayback.forget(**body.model_dump(), rebuild=False))

    @routes.post("/v1/export", response_class=JsonLinesResponse)
    def export(body: ExportRequest) -> Response:
        """One person's messages as JSON Lines. It is a POST so that their id stays out of proxies' logs."""
        # Not streamed: a slow client would keep a read open, and with it erased text in the files.
        return JsonLinesResponse("".join(f"{line}\n" for line in sayback.store.export(body.user)))

    @routes.get("/v1/status")
    def status() -> Status:
        """What `sayback status` shows."""
        return sayback.admin.status()

    return routes
