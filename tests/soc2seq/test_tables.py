import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from sayback.community.history import History
from sayback.errors import SaybackError
from sayback.events import Interaction, Person
from sayback.message import Message
from sayback.soc2seq.evaluation.split import split_history
from sayback.soc2seq.evaluation.tables import soc2seq_tables

START = datetime(2024, 1, 1, tzinfo=UTC)
HABITS = {"ann": "yes indeed", "bob": "no way", "cat": "maybe so", "new": "yes indeed"}


def history(repliers):
    messages = []
    for n, author in enumerate(repliers):
        time = START + timedelta(hours=n)
        messages.append(Message(id=f"q{n}", channel="c", author="host", text="shall we?", time=time))
        messages.append(
            Message(id=f"a{n}", channel="c", author=author, text=HABITS[author], time=time, reply_to=f"q{n}")
        )
    return History(messages=[replace(message, public=True) for message in messages])


def test_knowing_the_person_shows_in_both_tables():
    repliers = [*random.Random(0).choices(["ann", "bob", "cat"], k=298), "new", "new"]
    report = soc2seq_tables(history(repliers), variants=["attention", "user-decoder"], steps=60, beam=3)
    ngram, attention, user = report.rows
    assert (report.train_pairs, report.test_pairs) == (270, 30)
    assert report.test_share_by_history.none == pytest.approx(2 / 30)
    # One choice among three, spread over three tokens.
    assert ngram.perplexity == pytest.approx(3 ** (1 / 3), rel=0.05)
    assert attention.perplexity == pytest.approx(ngram.perplexity, rel=0.1)
    assert user.perplexity_by_history.more < 1.15 < user.perplexity_by_history.none
    assert user.perplexity_by_history.little is None
    assert min(user.rouge_1, user.rouge_2, user.rouge_l) > 90 > attention.rouge_1
    assert ngram.rouge_1 is None


def test_nothing_from_the_test_period_is_in_the_graph_and_ties_are_causal():
    views = [
        Interaction(kind="view", user="ann", target=target, time=time)
        for target, time in [("early", START), ("late", START + timedelta(hours=8.5)), ("undated", None)]
    ]
    people = [Person(person="new", location=("Europe/Paris",))]
    split = split_history(replace(history(["ann"] * 8 + ["new"] * 2), interactions=views, people=people), 0.2)
    assert split.graphs.people == ["ann", "early", "host"]
    assert [example.replier.neighbours for example in split.test] == [{}, {"host": 1.0}]
    assert split.test[0].replier.place[0] == "fr"


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({}, "import more history"),
        ({"variants": ["fancy"]}, "'fancy'"),
        ({"preset": "huge"}, "'huge'"),
        ({"test_share": 1.0}, "test share of 1.0"),
    ],
)
def test_bad_requests_are_explained(options, fault):
    with pytest.raises(SaybackError, match=fault):
        soc2seq_tables(history(["ann"] * 5), **options)
