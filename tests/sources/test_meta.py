import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.chat_exports import START, Read, at, encrypted_message, encrypted_thread, garbled, save
from sources.chat_exports import meta_message as message
from sources.chat_exports import meta_thread as thread
from sources.exports import zipped

from sayback.errors import SaybackError
from sayback.events import Channel
from sayback.message import Message
from sayback.sources import Owner, OwnerAmong
from sayback.sources.meta.shapes import repair

GROUP = ("Olek Żak", "Priya Rao", "Ines Melo")


@pytest.fixture
def read(tmp_path):
    return lambda document, **options: Read(save(tmp_path / "message_1.json", document), **options)


def test_keeps_all_that_is_known_of_a_message(read):
    found = read(thread([message(1, "Até já 🌱", reactions=[{"reaction": "❤", "actor": "Olek Żak"}])]))
    assert found.messages == [
        Message(
            id=f"{START + 1}125",
            channel="meta:1020304050",
            channel_name="Olek Żak",
            author="messenger:Ines Melo",
            name="Ines Melo",
            text="Até já 🌱",
            time=at(1.125),
            to=("messenger:Olek Żak",),
            reactions={"❤️": ("messenger:Olek Żak",)},
        )
    ]
    (channel,) = found.of(Channel)
    assert channel.members == ("messenger:Olek Żak", "messenger:Ines Melo")
    assert (channel.public, channel.direct) == (False, True)
    assert [owner.person for owner in found.of(Owner)] == ["messenger:Ines Melo"]


@given(st.text())
def test_repair_undoes_the_garbling_of_any_text(text):
    assert repair(garbled(text)) == text


@pytest.mark.parametrize("text", ["café", "Zażółć", "½ ± ¼", "SÃO PAULO"])
def test_repair_leaves_sound_text_alone(text):
    assert repair(text) == text


def test_repair_survives_text_that_was_cut_within_a_character():
    assert repair(garbled("żuk 🌱")[:-1]) == "żuk \ufffd"


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("Liked a message", {}),
        ("Reacted 👍🏽 to your message ", {}),
        ("Ines reacted ❤️ to your message", {}),
        ("ines.m_ sent an attachment.", {}),
        ("Ines Melo sent an attachment.", {}),
        ("You sent a photo.", {"photos": [{"uri": "a.jpg"}]}),
        ("Ines named the group Leeks.", {}),
        ("Ines added Priya Rao to the group.", {}),
        ("You set the nickname for Olek Żak to O.", {}),
        ("olek wasn’t notified about this message because they’re in quiet mode.", {}),
        ("You are now connected on Messenger", {}),
        ("Audio call ended", {}),
        ("Ines changed the theme to Love", {}),
        ("Ines added a sticker to your message", {}),
        ("Ines reacted ❤ to your story", {}),
        ("Ines เริ่มการโทรด้วยเสียง", {}),
        ("A aimé un message", {}),
        ("Du hast einen Anhang gesendet.", {}),
        # No wording is known for these.
        ("Puhelu päättyi.", {"call_duration": 0}),
        ("Uusi jäsen.", {"type": "Subscribe"}),
        ("Uusi jäsen.", {"users": [{"name": "Priya Rao"}]}),
        ("Ines lähetti liitteen.", {"share": {"link": "https://example.org"}}),
        ("Ines Melo poistui ryhmästä.", {}),
    ],
)
def test_a_notice_is_not_a_message(read, text, more):
    found = read(thread([message(1, text, **more)], GROUP))
    assert (found.texts, found.skipped) == ([], {"other notice": 1})


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("I sent an attachment.", {}),
        ("she shared a story.", {}),
        ("I changed the theme to dark", {}),
        ("Olek left the group.", {}),
        ("liked a message by accident", {}),
        ("You missed a call", {}),
        ("Ines here, on a new phone.", {}),
        ("Ines Melo is the name.", {}),
        ("Look at this.", {"share": {"link": "https://example.org"}}),
        ("Ines made this https://example.org today.", {"share": {"link": "https://example.org"}}),
        ("First shoots", {"photos": [{"uri": "a.jpg"}]}),
        ("So good 🌱 thank you", {"reactions": [{"reaction": "🌱", "actor": "Ines Melo"}]}),
    ],
)
def test_what_only_resembles_a_notice_is_kept(read, text, more):
    assert read(thread([message(1, text, **more)], GROUP)).texts == [text]


@pytest.mark.parametrize(
    "text",
    [
        "olek.z's poll has multiple updates.",
        "Your poll has multiple updates.",
        "A poll has been unsent.",
        "You took a screenshot.",
        "Disappearing messages were turned off.",
    ],
)
def test_notices_that_do_not_start_with_their_senders_name(read, text):
    assert read(thread([message(1, text)], GROUP)).skipped == {"other notice": 1}


def test_a_business_may_speak_of_itself_by_name(read):
    text = "Green Seeds delivers on Fridays."
    assert read(thread([message(1, text, "Green Seeds")], ("Green Seeds", "Ines Melo"))).texts == [text]


def test_notices_in_an_unknown_language_are_told_by_the_messages_around_them(read):
    reaction = {"reaction": "😂", "actor": "Olek Żak", "timestamp": START + 60}
    shares = [message(n, "Lähetit liitteen.", share={"link": f"https://example.org/{n}"}) for n in (2, 3, 4)]
    notices = [
        message(60, "Reagoi 😂 viestiisi", "Olek Żak"),
        message(99, "Reagoi 😂 viestiisi ", "Olek Żak"),
    ]
    assert read(thread([message(1, "Katso", reactions=[reaction]), *shares, *notices])).texts == ["Katso"]


def test_what_meta_adds_to_a_message_is_taken_off(read):
    quiet = "Night!\nolek wasn't notified about this message because they're in quiet mode."
    found = read(thread([message(1, "At six (edited)"), message(2, quiet), message(3, "Sure", "Meta AI")]))
    assert {each.text: each.edited for each in found.messages} == {"At six": at(1.125), "Night!": None}


def test_ids_survive_renaming_archiving_editing_and_unsending(read):
    before = read(thread([message(1, "At five"), message(2, "Oops")]))
    later = [message(1, "At six (edited)", "Ines M"), message(2, None, "Ines M", is_unsent=True)]
    after = read(thread(later, ("Olek Z", "Ines M"), "archived_threads/olekz_1020304050"))
    assert [each.key for each in (*after.deleted, *after.messages)] == [each.key for each in before.messages]


def test_messages_of_one_moment_keep_their_order_and_ids_wherever_the_parts_divide(tmp_path):
    talk = [message(1, "one"), message(1, None, photos=[{}]), message(1, "two"), message(1, "three")]
    whole = Read(save(tmp_path / "whole.json", thread(talk)))
    assert whole.texts == ["one", "two", "three"]
    save(tmp_path / "parts/message_1.json", thread(talk[2:]))
    save(tmp_path / "parts/message_2.json", thread(talk[:3]))
    parts = Read(tmp_path / "parts").messages
    assert {(each.id, each.text) for each in parts} == {(each.id, each.text) for each in whole.messages}


def test_encrypted_chats_are_not_repaired_and_merge_whatever_their_position(read):
    talk = [
        encrypted_message(1, "It shows Ã© for é"),
        encrypted_message(2, "Ã©", reactions=[{"actor": "Olek Żak", "reaction": "👍"}]),
        encrypted_message(3, "Viesti ei ole saatavilla", type="placeholder"),
        encrypted_message(4, "Viesti peruttiin", type="placeholder", isUnsent=True),
    ]
    found = read(encrypted_thread(talk))
    assert (found.texts, len(found.deleted)) == (["It shows Ã© for é", "Ã©"], 1)
    assert found.messages[1].reactions == {"👍": ("messenger:Olek Żak",)}
    assert [owner.person for owner in found.of(Owner)] == ["messenger:Ines Melo"]
    assert read(encrypted_thread(talk, "Olek Żak_17")).messages == found.messages


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_two_friends_with_one_name_are_two_people(tmp_path, is_encrypted):
    for number in (1, 2):
        if is_encrypted:
            document = encrypted_thread([encrypted_message(number, "hi", "Olek Żak")], f"Olek Żak_{number}")
        else:
            document = thread([message(number, "hi", "Olek Żak")], path=f"inbox/olekzak_102030405{number}")
        save(tmp_path / f"{number}.json", document)
    one, other = Read(tmp_path).messages
    assert one.author != other.author
    assert one.channel != other.channel
    assert one.to == other.to


@pytest.mark.parametrize("name", ["Facebook user", "Utilisateur Instagram", ""])
def test_accounts_that_are_gone_are_not_one_person(read, name):
    paths = ("inbox/a_1020304051", "inbox/b_1020304052")
    assert (
        len({read(thread([message(1, "hi", name)], GROUP, path)).messages[0].author for path in paths}) == 2
    )


def test_only_a_group_can_be_declared_public(read):
    assert not read(thread([message(1, "hi")]), public=True).messages[0].public
    found = read(thread([message(1, "hi")], GROUP, title="Leeks"), public=True)
    assert found.messages[0].public
    assert found.of(Owner) == []
    assert found.of(OwnerAmong)[0].people == {f"messenger:{name}" for name in GROUP}


def test_a_download_of_both_services_keeps_them_apart_and_ignores_attachments(tmp_path):
    document = json.dumps(thread([message(1, "hi")], path="inbox/olek_7"))
    files = {
        "your_facebook_activity/messages/inbox/olek_7/message_1.json": document,
        "your_facebook_activity/messages/inbox/olek_7/files/message_1.json": document,
        "your_facebook_activity/messages/autofill_information.json": "{}",
        "your_instagram_activity/messages/message_requests/olek_7/message_1.json": document,
    }
    (tmp_path / "meta.zip").write_bytes(zipped(files))
    found = Read(tmp_path / "meta.zip")
    assert (found.format, found.unread) == ("Instagram and Messenger export", [])
    assert [each.author for each in found.messages] == ["messenger:Ines Melo", "instagram:Ines Melo"]
    assert len({each.channel for each in found.messages}) == 2


def test_a_part_that_is_empty_is_not_passed_over(tmp_path):
    save(tmp_path / "message_1.json", thread([message(1, "hi")]))
    (tmp_path / "message_2.json").touch()
    with pytest.raises(SaybackError, match=r"message_2\.json is cut short"):
        Read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("inbox/olek_7/message_1.html", "<html><body>hi</body></html>", "HTML export.*set to JSON"),
        ("olek.html", '<html><div class="pam _a6-g uiBoxWhite">', "HTML export.*set to JSON"),
        ("messages.json", '[{"participants": ["a"], "conversation": []}]', "until 2020.*set to JSON"),
        ("your_instagram_activity/likes/liked_posts.json", "{}", "no messages in it.*Messages ticked"),
    ],
    ids=["html", "renamed html", "old", "no messages"],
)
def test_other_kinds_of_export_are_refused_with_the_remedy(tmp_path, name, content, remedy):
    (tmp_path / "download.zip").write_bytes(zipped({name: content}))
    with pytest.raises(SaybackError, match=remedy):
        Read(tmp_path / "download.zip")


def test_a_name_is_one_person_however_it_is_spaced_or_composed(read):
    found = read(thread([message(1, "a", "Olek Żak"), message(2, "b", "Olek\xa0Z\u0307ak ")]))
    assert {each.author for each in found.messages} == {"messenger:Olek Żak"}
