import time
from itertools import product

import pytest
from slack_office import ADMIN, ANA, BEN, CY, DATABASE, DEN, GENERAL, GUEST, KITCHEN, LOBBY, PARTNER, VAULT

from sayback import Message

TOPICS = {
    KITCHEN: (
        ["bake", "roast", "season", "simmer", "marinate", "fry"],
        ["sourdough bread", "garlic chicken", "tomato soup", "lemon cake", "mushroom risotto"],
        "how long should I {} the {} in the oven for dinner?",
    ),
    DATABASE: (
        ["vacuum", "index", "replicate", "migrate", "query", "partition"],
        ["postgres table", "sql schema", "primary replica", "transaction log", "foreign key"],
        "why is it so slow to {} the {} on the database server?",
    ),
}
STRAY = "my postgres query is slow, should I index the sql table on the database server?"


def teach(sayback, topics):
    sayback.add(
        Message(id=str(n), channel=channel, author=(BEN, ANA)[n % 2], text=pattern.format(verb, thing))
        for channel, (verbs, things, pattern) in topics.items()
        for n, (verb, thing) in enumerate(product(verbs, things))
    )


@pytest.fixture
def office(closed):
    teach(closed.start().sayback, TOPICS)
    assert "Nudges are on" in closed.command(ADMIN, "nudges on", KITCHEN)["text"]
    return closed


def test_a_stray_message_gets_one_private_nudge_and_says_why(office):
    office.say(CY, KITCHEN, "should I bake the lemon cake in a hot oven?")
    office.say(CY, KITCHEN, STRAY)
    [nudge] = office.slack.posts
    assert (nudge["ephemeral"], nudge["user"], nudge["channel"]) == (True, CY, KITCHEN)
    assert f"<#{DATABASE}>, going by “" in nudge["text"] and "thread_ts" not in nudge


def test_each_person_is_left_alone_for_a_while_even_across_a_restart(office):
    office.say(CY, KITCHEN, STRAY)
    office.stop()
    office.start()
    office.say(CY, KITCHEN, STRAY)
    office.say(ADMIN, KITCHEN, STRAY)
    assert [nudge["user"] for nudge in office.slack.posts] == [CY, ADMIN]


def test_retries_edits_threads_late_messages_and_outsiders_are_not_nudged(office):
    office.stop()
    office.start(nudge_minutes=0)
    post = office.say(CY, KITCHEN, STRAY)
    office.send("events_api", office.last, retry=1)
    office.send("events_api", office.last | {"event_id": "EvAnother"})
    office.edit(KITCHEN, post, f"{STRAY} Thanks!")
    office.say(ANA, KITCHEN, STRAY, thread_ts=post["ts"])
    office.say(BEN, KITCHEN, STRAY, ts=f"{time.time() - 3_600:.6f}")
    office.say(PARTNER, KITCHEN, STRAY)
    assert len(office.slack.posts) == 1


def test_only_an_admin_or_the_creator_opts_a_channel_in_or_out(office):
    for user in (CY, GUEST, PARTNER):
        assert "Only this channel's creator" in office.command(user, "nudges off", KITCHEN)["text"]
    assert "nudges are on" in office.command(CY, "", KITCHEN)["text"]
    office.command(BEN, "nudges off", KITCHEN)
    office.say(CY, KITCHEN, STRAY)
    office.say(CY, DATABASE, "how long should I bake the lemon cake in the oven for dinner?")
    assert office.slack.posts == []
    assert "/invite" in office.command(ADMIN, "nudges on", "D0SOMEONE")["text"]


def test_stop_nudging_me_lasts_until_unmute(office):
    office.say(CY, KITCHEN, STRAY)
    office.tap(CY, office.slack.posts.pop(), "Stop nudging me", KITCHEN)
    assert office.slack.responses[-1]["replace_original"]
    office.stop()
    office.start(nudge_minutes=0)
    office.say(CY, KITCHEN, STRAY)
    assert office.slack.posts == []
    office.command(CY, "unmute")
    office.say(CY, KITCHEN, "why is it so slow to vacuum the transaction log on the primary replica?")
    assert len(office.slack.posts) == 1


def test_it_belongs_here_stops_the_same_nudge_for_others(office):
    office.say(CY, KITCHEN, STRAY)
    office.tap(CY, office.slack.posts.pop(), "It belongs here", KITCHEN)
    office.say(ADMIN, KITCHEN, STRAY)
    assert office.slack.posts == []


def test_nobody_is_pointed_to_a_wider_audience(office):
    teach(office.sayback, {VAULT: TOPICS[KITCHEN]})
    office.command(ADMIN, "nudges on", VAULT)
    office.say(ANA, VAULT, STRAY)
    office.join(PARTNER, DATABASE)
    office.say(CY, KITCHEN, STRAY)
    assert office.slack.posts == []


def test_where_answers_privately_and_stores_nothing(office):
    before = office.texts()
    answer = office.command(CY, f"where {STRAY} &lt;!channel&gt;")
    assert answer["text"].splitlines()[1].startswith(f"1. <#{DATABASE}>")
    assert "response_type" not in answer and "<!" not in answer["text"]
    assert office.texts() == before


def test_where_names_only_channels_that_the_asker_can_read(office):
    teach(office.sayback, {DEN: TOPICS[DATABASE], LOBBY: TOPICS[KITCHEN]})
    assert DEN in office.command(ANA, f"where {STRAY}")["text"]
    assert DEN not in office.command(CY, f"where {STRAY}")["text"]
    to_guest = office.command(GUEST, f"where {STRAY}", LOBBY)["text"]
    assert not any(channel in to_guest for channel in (DEN, DATABASE, KITCHEN, GENERAL))


def test_a_nudge_that_is_rate_limited_is_sent_after_retry_after(office):
    office.slack.troubles["chat.postEphemeral"] = [429]
    office.say(CY, KITCHEN, STRAY)
    assert len(office.slack.called("chat.postEphemeral")) == 2 and len(office.slack.posts) == 1
