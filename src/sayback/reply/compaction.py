"""Takes out of the fitted models the replies and people that are gone, without fitting anything again."""

from dataclasses import replace

from sayback.community.community import Community
from sayback.reply.catalogue import Catalogue
from sayback.reply.habits import Habits
from sayback.reply.models import Models
from sayback.reply.responses import with_usage
from sayback.reply.starter.bank import load_bank


def compacted(models: Models, catalogue: Catalogue, habits: Habits, community: Community) -> Models:
    rows = [
        row
        for row, response in enumerate(catalogue.responses)
        if response.stock is not None or len(habits.of_phrase(response.phrase))
    ]
    kept = [with_usage(catalogue.responses[row], habits) for row in rows]
    # A discovered intent goes by one of its replies. If that one is gone, the next gives it its name.
    phrases = {response.phrase for response in kept}
    names = {name: name for name in (*load_bank().intents, *community.decisions.moved.values())}
    for response in kept:
        is_named = response.intent.removesuffix(".") in phrases
        own = f"{response.phrase}." if response.phrase in load_bank().intents else response.phrase
        names.setdefault(response.intent, response.intent if is_named else own)
    responses = tuple(replace(response, intent=names[response.intent]) for response in kept)
    if (matcher := models.matcher) and catalogue.keys is not None:
        intent_keys = {names[name]: key for name, key in matcher.intent_keys.items() if name in names}
        matcher = replace(matcher, keys=catalogue.keys[rows], intent_keys=intent_keys)
    people = models.people and models.people.only(set(community.neighbours))
    return replace(models, responses=responses, matcher=matcher, people=people)
