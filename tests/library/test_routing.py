import random
import shutil
from dataclasses import replace

import pytest
from chats import said
from topics import SUBJECTS, talk

from sayback import Channel, EvalOptions, Message, Person, Placement, Sayback, SaybackError, TrainOptions

BREAD = "my sourdough loaf has a pale crust although the oven is hot and the yeast is fresh"
BIKE = "the chain slips off the gears of my bike on every steep climb"
ROSES = "slugs ate the seedlings in my greenhouse and the roses need pruning"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with Sayback(tmp_path_factory.mktemp("channels")) as library:
        library.configure(lite=True)
        library.add([m for channel in ("baking", "cycling", "databases") for m in talk(channel, 30)])
    return library.home


@pytest.fixture
def club(stored, tmp_path):
    """Three public channels, and no training."""
    with Sayback(shutil.copytree(stored, tmp_path / "club")) as library:
        yield library


def named(answer):
    return [each.channel for each in answer.channels]


def fingerprint(library, channel, user=None):
    return {word for each in library.channels(user) if each.channel == channel for word, _ in each.words}


def test_an_empty_home_proposes_nothing(sayback):
    answer = sayback.route(BREAD, channel="anywhere")
    assert (answer.channels, answer.move_to) == ([], None)


@pytest.mark.parametrize("method", ["blend", "wmd"])
def test_a_misplaced_message_is_nudged_with_its_reason(club, method):
    answer = club.route(BREAD, channel="cycling", method=method)
    assert answer.move_to == named(answer)[0] == "baking"
    assert set(answer.channels[0].words) <= set(SUBJECTS["baking"].split())
    assert f"“{answer.channels[0].words[0]}”" in answer.reason
    assert club.route(BREAD, channel="baking", method=method).move_to is None


def test_scores_are_chances_among_those_asked_about(club):
    answer = club.route(BREAD, among=["cycling", "databases", "unheard-of"])
    assert sorted(named(answer)) == ["cycling", "databases"]
    assert sum(each.score for each in answer.channels) == pytest.approx(1, abs=1e-3)
    answer = club.route(BREAD, channel="baking", among=["cycling"])
    assert (named(answer), answer.move_to) == (["cycling"], None)


def test_nobody_is_sent_to_the_least_bad_of_those_asked_about(club):
    for posted, other in (("cycling", "databases"), ("databases", "cycling")):
        assert club.route(f"{BREAD}, says the query", channel=posted, among=[other]).move_to is None


@pytest.mark.parametrize(
    "text",
    [
        "thanks",
        "🍞🥖🥐",
        "https://example.com/sourdough/oven/flour/yeast/crust/dough",
        "thank you so much everyone, that was really very helpful today",
        "sourdough!",
        "thanks a lot for the sourdough, that was very kind of you",
    ],
)
def test_small_talk_is_never_nudged(club, text):
    assert club.route(text, channel="cycling").move_to is None


def test_threads_and_catch_alls_are_left_alone(club):
    assert club.route(BREAD, channel="cycling", thread="cycling-3").move_to is None
    club.add([*talk("C7", 30, subject="gardening"), Channel(channel="C7", name="Off-Topic")])
    assert club.route(BREAD, channel="C7").move_to is None
    answer = club.route(ROSES, channel="cycling")
    assert (named(answer)[0], answer.move_to) == ("C7", None)


def test_a_backlog_that_is_barely_encoded_is_routed_but_not_nudged(club, monkeypatch):
    monkeypatch.setattr("sayback.route.state.RoutingState.flush.__defaults__", (30,))
    answer = club.route(BREAD, channel="cycling")
    assert (named(answer)[0], answer.move_to) == ("baking", None)


def test_the_budget_holds_before_training_where_channels_share_their_subjects(sayback):
    draw, subjects = random.Random(0), [words.split() for words in SUBJECTS.values()]

    def posted(number):
        home = draw.randrange(len(subjects))
        words = draw.sample(subjects[home] if draw.random() < 0.8 else draw.choice(subjects), 4)
        text = "have a look at the {} and the {} when the {} meets the {}".format(*words)
        return Message(id=str(number), channel=f"room{home}", author="ana", text=text, public=True)

    sayback.add([posted(number) for number in range(300)])
    later = [posted(number) for number in range(150)]
    assert sum(sayback.route(each.text, channel=each.channel).move_to is not None for each in later) <= 6


def test_an_untrained_home_learns_its_newest_messages_and_knows_the_readers_of_all(sayback, monkeypatch):
    monkeypatch.setattr("sayback.engine.state.MOST_UNTRAINED", 100)
    old = [said("eve", "zorblatt", 0, "trio"), said("ana", "hello", 1, "trio")]
    new = [said("ana", "fendrick", 9_000, "pair"), said("ben", "hi", 9_001, "pair")]
    sayback.configure(lite=True)
    sayback.add(
        [*old, *(said("cy", "chatter", 2 + n) for n in range(2_100)), *new, said("ben", "hi", 9_002, "trio")]
    )
    assert "zorblatt" not in str(sayback.complete("zorb", user="ana", channel="trio"))
    assert "fendrick" in str(sayback.complete("fend", user="ana", channel="pair"))
    assert "fendrick" not in str(sayback.complete("fend", user="ana", channel="trio"))


def test_a_new_channel_is_routable_from_its_name_and_topic(club):
    club.add([Channel(channel="C9", name="gardening", topic="Roses, seedlings and greenhouses", public=True)])
    assert named(club.route(ROSES))[0] == "C9"
    assert club.route(BREAD, channel="C9").move_to is None


def test_it_follows_a_drifting_topic(club):
    club.add(talk("databases", 15, subject="gardening", start=100))
    assert named(club.route(ROSES))[0] == "databases"
    club.add(talk("cycling", 60, subject="gardening", start=200))
    assert named(club.route(ROSES))[0] == "cycling"


def test_archived_channels_direct_chats_and_mail_are_never_proposed(club):
    garden = {"subject": "gardening", "public": None}
    mails = [replace(each, subject="Our plot") for each in talk("mail", 9, **garden)]
    club.add([*mails, *talk("pair", 9, people=["ana", "ben"], **garden), *talk("group", 9, **garden)])
    club.add([Channel(channel="group", direct=True), Channel(channel="cycling", archived=True)])
    answer = club.route(ROSES, user="ana")
    assert (sorted(named(answer)), answer.notice) == (["baking", "databases"], None)


def test_a_community_that_was_wound_up_is_routed_with_a_notice(club):
    club.add(Channel(channel=channel, archived=True) for channel in ("baking", "cycling", "databases"))
    answer = club.route(BIKE, channel="baking")
    assert answer.move_to == "cycling"
    assert "archived" in answer.notice


def test_a_private_channel_is_named_only_to_its_members(club):
    club.add(talk("plot", 30, subject="gardening", public=None, people=["ana", "ben", "cho"]))
    assert club.route(ROSES, user="ana", channel="baking").move_to == "plot"
    for user in ("dev", None):
        assert "plot" not in repr(club.route(ROSES, user=user, channel="baking", among=["plot", "baking"]))
    assert fingerprint(club, "plot", "ana") and not fingerprint(club, "plot", "dev")
    assert club.route(BREAD, user="ana", channel="plot").move_to is None  # That would widen its readers.
    club.add([Channel(channel="plot", members=("ben", "cho", "dev"))])
    assert "plot" not in repr(club.route(ROSES, user="ana", channel="baking"))


def test_a_guest_hears_only_of_channels_that_they_joined(club):
    club.add([Person(person="gus", guest=True), Channel(channel="cycling", members=("gus", "ana"))])
    assert named(club.route(BREAD, user="gus")) == ["cycling"]


def test_a_fingerprint_holds_only_what_every_reader_may_see(club):
    def said(id_, text, **more):
        return Message(id=id_, channel="baking", author="ana", text=f"{text} for the bakery", **more)

    club.add(
        [
            said("1", "marzipan", public=True),
            said("2", "redundancies", public=True, audience=("ana", "ben")),
            said("3", "takeover", public=False),
            said("4", "robots", public=True, learn=False),
            said("5", "what is the wifi password?", public=True),
            said("6", "wombatfern", public=True),
        ]
    )
    words = fingerprint(club, "baking", "dev")
    assert "marzipan" in words
    assert not words & {"redundancies", "takeover", "robots", "wombatfern"}
    club.add([Message(id="1", channel="baking", text="", deleted=True)])
    assert "marzipan" not in fingerprint(club, "baking")


def test_it_belongs_here_stops_nudges_for_such_messages(club):
    like_it = "my sourdough loaf has a dark crust although the oven is cool and the yeast is old"
    club.add([Message(id="kept", channel="cycling", author="ana", text=BREAD, public=True)])
    assert club.route(like_it, channel="cycling").move_to == "baking"
    club.add([Placement("cycling", "kept")])
    assert club.route(like_it, channel="cycling").move_to is None
    club.train()
    assert club.route(like_it, channel="cycling").move_to is None


def test_it_still_belongs_here_after_many_edits_at_once(club):
    club.add([Message(id="kept", channel="cycling", author="ana", text=BREAD, public=True)])
    club.add([Placement("cycling", "kept")])
    assert club.route(BREAD, channel="cycling").move_to is None
    club.add([replace(each, likes=("ben",)) for each in club.latest("cycling", limit=40)])
    assert club.route(BREAD, channel="cycling").move_to is None


def test_overlaps_put_twin_channels_first(club):
    club.add(talk("bread", 30, subject="baking"))
    closest = club.overlaps()[0]
    assert set(closest.channels) == {"baking", "bread"}
    assert set(closest.words) & set(SUBJECTS["baking"].split())


@pytest.mark.parametrize("kind", ["glove.txt", "word2vec.txt", "windows.txt", "word2vec.bin"])
def test_word_vectors_can_come_from_a_file(club, tmp_path, kind):
    from gensim.models import KeyedVectors

    from sayback.community.history import History
    from sayback.route.fitting.word_vectors import read_word_vectors

    table = KeyedVectors(3)
    table.add_vectors(["Oven", "oven", "bike", "zeppelin"], [[3, 0, 0], [0, 0, 1], [0, 2, 0], [0, 1, 0]])
    path = tmp_path / kind
    table.save_word2vec_format(path, binary=kind.endswith("bin"), write_header=kind != "glove.txt")
    if kind == "windows.txt":
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    words, bag = read_word_vectors(path, History()).bag(["oven", "unknown"])
    assert (words, bag.vectors.tolist()) == (["oven"], [[1, 0, 0]])
    if kind == "glove.txt":
        club.train(TrainOptions(word_vectors=str(path)))
        assert named(club.route("zeppelin", method="wmd"))[0] == "cycling"
        path.unlink()
        club.forget(channel="databases")
        assert not club.is_rebuild_due


def test_a_file_that_is_not_word_vectors_is_refused_before_training(club, tmp_path):
    (tmp_path / "notes.txt").write_text("these are not\nvectors at all\n")
    for name, cause in (("notes.txt", "cannot be read as word vectors"), ("gone.txt", "does not exist")):
        with pytest.raises(SaybackError, match=cause):
            club.train(TrainOptions(word_vectors=str(tmp_path / name)))


def test_training_fits_the_blend_and_evaluation_scores_it(sayback):
    sayback.configure(lite=True)
    sayback.add([message for channel in SUBJECTS for message in talk(channel, 300)])
    report = sayback.evaluate_routing(EvalOptions(test_share=0.1))
    assert sorted(report.channels) == sorted(SUBJECTS)
    for method, figures in report.scores.table.items():
        assert figures["balanced accuracy"].value > 0.95
        assert sum(map(sum, report.confusion[method])) == report.scores.cases == 120
    assert report.scores.table["Sayback"]["false nudges"].value <= 0.02
    assert report.scores.table["Sayback"]["caught"].value > 0.9
    assert report.size in report.accuracy_by_size

    sayback.train()
    assert sayback.route(BIKE, channel="baking").move_to == "cycling"
    sayback.configure(false_nudges=0)
    assert sayback.route(BIKE, channel="baking").move_to is None


def test_scoring_one_channel_says_why_it_cannot(sayback):
    sayback.add(talk("baking", 60))
    with pytest.raises(SaybackError, match="needs two channels"):
        sayback.evaluate_routing()
