"""A box to write in, with completions as buttons. A bot cannot see Slack's own message box."""

import json
import zlib
from functools import partial
from typing import NamedTuple

from sayback import Sayback, SaybackError
from sayback.apps.slack import blocks
from sayback.apps.slack.api import Api, Json
from sayback.apps.slack.places import Place, Places, unsent
from sayback.apps.slack.redrawing import Drawing, Redrawer, ViewChange
from sayback.apps.slack.state import State

VIEW, TYPED, ACCEPT = "compose", "draft", "accept"
MOST_DRAFT = 3_000


class Offer(NamedTuple):
    """`text` replaces the draft from `start` on, if what comes before still has this `checksum`."""

    start: int
    checksum: int
    text: str

    def applied_to(self, draft: str) -> str:
        """A button that the typing has overtaken must not eat words."""
        head, tail = draft[: self.start], draft[self.start :]
        completed = head + self.text
        fits = _checksum(head) == self.checksum and not any(map(str.isspace, tail))
        return completed if fits and len(completed) <= MOST_DRAFT else draft


class Composer:
    def __init__(self, sayback: Sayback, api: Api, state: State, places: Places, redrawer: Redrawer) -> None:
        self._sayback, self._api, self._state, self._places = sayback, api, state, places
        self._redrawer = redrawer

    def open(self, command: Json, draft: str) -> None:
        if len(draft) > MOST_DRAFT:
            raise SaybackError(f"The box holds {MOST_DRAFT:,} characters, and that has {len(draft):,}.")
        user, place = (
            command["user_id"],
            Place(channel=command["channel_id"], response_url=command["response_url"]),
        )
        # A trigger lasts three seconds, so the completions follow.
        view = self._view(user, place, draft, 0, [])
        opened = self._api.hasty.views_open(trigger_id=command["trigger_id"], view=view)["view"]
        self._redrawer.after_key(opened["id"], self._change(user, place, draft))

    def take_over(self, view_id: str, user: str, place: Place, draft: str) -> None:
        self._redrawer.after_tap(view_id, self._change(user, place, draft))

    def edit(self, body: Json) -> None:
        user, view, action = body["user"]["id"], body["view"], body["actions"][0]
        change = partial(self._change, user, Place.of(view), time=float(action["action_ts"]))
        version = int(_box_in(view)["block_id"])
        if action["action_id"] == TYPED:
            self._redrawer.after_key(view["id"], change(action.get("value") or "", version=version))
        else:
            draft = Offer(*json.loads(action["value"])).applied_to(_draft_in(view))
            # Slack keeps what is in a box until the box has a new id.
            self._redrawer.after_tap(view["id"], change(draft, version=version + 1))

    def submit(self, body: Json) -> None:
        user, view = body["user"]["id"], body["view"]
        place, draft = Place.of(view), _draft_in(view).strip()
        if not draft or not self._state.see(f"{view['id']}:{VIEW}"):
            return
        try:
            self._places.post(user, place, draft)
        except Exception as error:
            # The modal has closed, so this is the only copy.
            self._places.tell(user, place, f"{unsent(error)} You wrote:\n{blocks.quote(draft)}")
            raise

    def _change(
        self, user: str, place: Place, draft: str, *, version: int = 0, time: float = 0
    ) -> ViewChange:
        def draw() -> Drawing:
            offers = self._offers(user, place, draft)
            # An emptied box must lose its initial value, which `_draft_in` falls back on.
            return Drawing(self._view(user, place, draft, version, offers), hash((bool(draft), *offers)))

        return ViewChange(time, version, draw)

    def _offers(self, user: str, place: Place, draft: str) -> list[Offer]:
        readers = self._places.readers(user, place)
        answer = self._sayback.complete(
            draft, user=user, channel=readers.channel, to=readers.to, messages=self._places.on_screen(place)
        )
        head = draft.removesuffix(answer.typed)
        texts = [word.text for word in answer.words] + (
            [answer.typed + answer.phrase] if answer.phrase else []
        )
        return [Offer(len(head), _checksum(head), f"{text} ") for text in dict.fromkeys(texts)]

    def _view(self, user: str, place: Place, draft: str, version: int, offers: list[Offer]) -> Json:
        box = {
            "type": "plain_text_input",
            "action_id": TYPED,
            "multiline": True,
            "focus_on_load": True,
            "max_length": MOST_DRAFT,
            "dispatch_action_config": {"trigger_actions_on": ["on_character_entered"]},
        }
        field = {
            "type": "input",
            "block_id": str(version),
            "label": blocks.plain("Message"),
            "dispatch_action": True,
            "element": box | ({"initial_value": draft} if draft else {}),
        }
        buttons = [
            blocks.button(offer.text.strip(), f"{ACCEPT}_{n}", json.dumps(offer, ensure_ascii=False))
            for n, offer in enumerate(offers)
        ]
        return blocks.modal(
            "Compose",
            [
                field,
                *([blocks.actions(*buttons)] if buttons else []),
                blocks.aside(self._places.how(user, place)),
            ],
            callback_id=VIEW,
            private_metadata=place.metadata,
            submit=blocks.plain("Send"),
        )


def _box_in(view: Json) -> Json:
    box: Json = view["blocks"][0]
    return box


def _draft_in(view: Json) -> str:
    """Slack may leave a box out of the state until it has been typed in."""
    box = _box_in(view)
    typed = view["state"]["values"].get(box["block_id"], {}).get(TYPED, {}).get("value")
    return str(typed or box["element"].get("initial_value", ""))


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))
