import os
from contextlib import contextmanager

import pytest
from chats import exchanged, said

from sayback import EvalOptions, Progress, Sayback, SaybackError
from sayback.admin.report.evaluation import share_to_test


@pytest.fixture
def pair(sayback):
    """Two people's own chat."""
    sayback.configure(lite=True)
    for hour, (question, answer) in enumerate([("is the kiln hot?", "piping"), ("the glaze ran", "oh")] * 8):
        sayback.add(exchanged("lin", question, "omar", answer, hour=hour, times=1, channel="pair"))
    return sayback


def test_a_small_private_history_gets_a_report_that_says_so(pair, tmp_path):
    assert pair.report() is None
    found = pair.evaluate_all(report=tmp_path / "copy.html")
    assert found.routing is None and "needs two channels" in found.verdict.sentences["routing"]
    assert found.verdict.headline == "There is too little here to judge replies or completion."
    assert found.verdict.advice == ["For a firmer answer, import more history."]
    first = pair.report()
    assert first.read_bytes() == (tmp_path / "copy.html").read_bytes()
    assert found.verdict.sentences["replies"] in first.read_text(encoding="utf-8")
    if os.name == "posix":
        assert [path.stat().st_mode & 0o077 for path in (first, first.parent, tmp_path / "copy.html")] == [
            0
        ] * 3

    # Each point of the curve is what that setting really gives.
    point = found.replies.showing.curve[-1]
    pair.configure(caution=point.caution)
    pair.add([said("lin", "an older note", -5, "elsewhere", learn=False)])
    again = pair.evaluate_all(EvalOptions(split=found.period[0]), completion=False)
    helped = again.replies.sections["helped"].table["all"]
    assert helped["shown"].value == point.coverage
    assert helped["helped"].value == pytest.approx(point.coverage * point.precision.value)
    assert "switched off" in again.verdict.sentences["completion"]
    assert list(first.parent.iterdir()) == [pair.report()] != [first]

    pair.forget(user="lin", rebuild=False)
    assert pair.report() is None
    pair.rebuild()
    assert not any(first.parent.iterdir())


def test_an_erasure_during_the_evaluation_leaves_no_report(pair, tmp_path):
    class Erasing(Progress):
        @contextmanager
        def step(self, name, total=None):
            if name == "Replaying the test period":
                pair.forget(user="omar")
            yield lambda done: None

    with Sayback(pair.home, progress=Erasing()) as other, pytest.raises(SaybackError, match="evaluate again"):
        other.evaluate_all(report=tmp_path / "copy.html")
    assert not [*tmp_path.rglob("*.html*"), *tmp_path.rglob("sayback-vectors.sqlite")]


def test_a_history_with_nothing_to_score_is_no_error(sayback):
    sayback.configure(lite=True)
    sayback.add([said("lin", "a note to myself"), said("lin", "https://example.org")])
    assert "nothing to score" in sayback.evaluate_all().verdict.headline
    assert sayback.report().read_text(encoding="utf-8").count("Not scored") == 3


@pytest.mark.parametrize("name", ["missing/report.html", "."])
def test_a_bad_path_is_refused_before_any_work(sayback, tmp_path, name):
    with pytest.raises(SaybackError, match="Cannot write the report"):
        sayback.evaluate_all(report=tmp_path / name)


def test_more_of_a_small_history_is_tested():
    assert [share_to_test(size) for size in (0, 600, 2_500, 1_000_000)] == [0.3, 0.3, 0.2, 0.1]
