"""A process that has followed the log agrees with one that reads it afresh."""

import shutil
from pathlib import Path

import pytest
from chats import exchanged, mentions, offered, said

from sayback import Channel, Sayback, SaybackError
from sayback.events import Alias
from sayback.store import Unavailable

READY = "is the report ready?"


def knows_heron(sayback, user, sender, channel):
    words = [word.text for word in sayback.complete("ready as a h", user=user, channel=channel).words]
    found = {
        mentions(texts, "heron") for texts in (offered(sayback, READY, user, sender, channel=channel), words)
    }
    assert len(found) == 1, "replies and completion disagree"
    return found.pop()


@pytest.mark.parametrize("times", [3, 12], ids=["few", "many"])
def test_joining_shares_a_persons_words_and_splitting_takes_them_back(sayback, times):
    sayback.configure(lite=True)
    sayback.add(exchanged("ben", READY, "ana@work", "ready as a heron", channel="mail", times=times))
    sayback.add(exchanged("ben", "lunch?", "ana", "yes", channel="chat", hour=50))
    assert not knows_heron(sayback, "ana", "ben", "chat")
    sayback.join_aliases("ana", "ana@work")
    with Sayback(sayback.home) as restarted:
        assert knows_heron(sayback, "ana", "ben", "chat") and knows_heron(restarted, "ana", "ben", "chat")
    assert knows_heron(sayback, "ana@work", "ben", "chat")
    sayback.split_alias("ana@work")
    assert not knows_heron(sayback, "ana", "ben", "chat")
    assert knows_heron(sayback, "ana@work", "ben", "mail")


def test_two_ids_of_one_contact_are_not_two_conversations(sayback):
    sayback.configure(lite=True)
    for contact in "ben@home", "ben@work", "dee":
        sayback.add(exchanged(contact, READY, "ana", "ready as a heron", channel=contact))
    sayback.add(exchanged("cy", "lunch?", "ana", "yes", channel="cy", hour=50))
    assert knows_heron(sayback, "ana", "cy", "cy")
    sayback.add([Alias("ben@home", "ben@work")])
    assert not knows_heron(sayback, "ana", "cy", "cy")
    sayback.forget(user="ben@home")
    assert sayback.aliases() == {}
    with Sayback(sayback.home) as restarted:
        assert not mentions(offered(restarted, READY, "ana", "cy", channel="cy"), "heron")
    with pytest.raises(SaybackError, match="forgotten"):
        sayback.join_aliases("ana", "ben@work")


def test_undoing_a_wrong_public_flag_closes_the_channel_at_once(sayback):
    sayback.configure(lite=True)
    sayback.add(exchanged("ben", READY, "ana", "ready as a heron", channel="dm"))
    sayback.store.import_records([Channel(channel="dm", public=True)], source="wrong")
    assert knows_heron(sayback, "ana", "cy", "elsewhere")
    sayback.undo_import(1, rebuild=False)
    assert not knows_heron(sayback, "ana", "cy", "elsewhere")
    assert knows_heron(sayback, "ana", "ben", "dm")


def test_someone_who_came_and_went_between_two_answers_still_counts(sayback):
    sayback.add(exchanged("ben", READY, "ana", "ready as a heron", channel="dm"))
    sayback.add(exchanged("ben", "all set?", "ana", "yes", channel="trio", hour=9))
    assert mentions(offered(sayback, READY, "ana", "ben", channel="trio"), "heron")
    with Sayback(sayback.home) as other:
        other.add([said("carl", "hi", 999, "trio")])
        other.forget(user="carl", rebuild=False)
    assert not mentions(offered(sayback, READY, "ana", "ben", channel="trio"), "heron")


@pytest.mark.parametrize("is_erasure", [False, True])
def test_an_outage_in_mid_read_stops_answers_only_if_an_erasure_is_unread(sayback, monkeypatch, is_erasure):
    def gone(*_, **__):
        raise Unavailable("gone")

    sayback.add(exchanged("ben", READY, "ana", "ready as a heron"))
    before = offered(sayback, READY, "ana", "ben")
    with Sayback(sayback.home) as other:
        other.forget(user="ana", rebuild=False) if is_erasure else other.add([said("cy", "hello")])
    monkeypatch.setattr(sayback.store, "events", gone)
    for _ in range(2):
        if is_erasure:
            with pytest.raises(Unavailable):
                offered(sayback, READY, "ana", "ben")
        else:
            assert offered(sayback, READY, "ana", "ben") == before


def test_models_from_another_store_are_refused(tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "fixtures" / "home-0002.zip", tmp_path)
    (tmp_path / "home" / "store.sqlite").unlink()
    with Sayback(tmp_path / "home") as sayback, pytest.raises(SaybackError, match="not trained on the store"):
        sayback.suggest("hello")
