"""Who interacted with whom, which is read from no text."""

import hashlib
import json
from collections.abc import Mapping

from sayback.community.pairs import Exchange
from sayback.events import Interaction, InteractionKind
from sayback.message import Message

Blend = Mapping[InteractionKind, float]

# These either happened or did not; the other kinds are weighted by how often they happened.
BINARY: frozenset[InteractionKind] = frozenset({"profile_view", "chat_request"})

# Placing a newcomer, about whom any signal is welcome.
FIRST_IMPRESSION: Blend = {"comment": 1.0, "chat_request": 1.0, "like": 0.5, "profile_view": 0.3, "view": 0.1}


def interactions_of(exchange: Exchange) -> list[Interaction]:
    """The comment that a reply makes, and the likes that the message got. Bots take no part."""
    message, parent = exchange.message, exchange.parent
    if not (author := _person_behind(message)):
        return []
    ties: list[tuple[InteractionKind, str, str, str]] = []
    if parent and (answered := _person_behind(parent)) and answered != author:
        ties.append(("comment", author, answered, digest(*parent.key)))
    admirers = set(message.likes).union(*message.reactions.values()) - {author}
    ties += [("like", user, author, digest(user)) for user in sorted(admirers)]
    return [
        Interaction(
            kind=kind,
            user=user,
            target=target,
            time=message.time,
            channel=message.channel,
            id=f"{digest(*message.key)}:{detail}",
        )
        for kind, user, target, detail in ties
    ]


def _person_behind(message: Message) -> str | None:
    return message.author if message.learn and not message.deleted else None


def digest(*parts: object) -> str:
    """A short stable name. An interaction's id holds that of each message key that it came from."""
    return hashlib.blake2b(json.dumps(parts, default=str).encode("ascii"), digest_size=8).hexdigest()


def identity(interaction: Interaction) -> str:
    """What two sightings of one interaction share: its id or, without one, everything else."""
    i = interaction
    return i.id or digest(i.kind, i.user, i.target, i.count, i.time, i.channel)


def is_recognisable(interaction: Interaction) -> bool:
    """Without an id or a time, a second sighting is a second interaction, as it is in the store."""
    return interaction.id is not None or interaction.time is not None
