"""Many mails: containers, folders, owners and threads."""

import gzip
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mails import FROM_LINE, INES, LIN, OMAR, mail, mbox, multipart, write
from sources.exports import zipped

from sayback import Sayback, SaybackError
from sayback.message import Message
from sayback.sources import Owner, ReadOptions, Skipped, open_export
from sayback.sources.mail import boxes


def read(path, kind=Message, **options):
    with open_export(path, ReadOptions(**options)) as export:
        return [each for each in export.records() if isinstance(each, kind)]


def read_mbox(folder, *mails, kind=Message, **options):
    return read(write(folder, {"mail": mbox(*mails)}) / "mail", kind, **options)


ONE, TWO = mail(1, "One"), mail(2, "Two", after=[1])


@pytest.mark.parametrize(
    "files",
    [
        {"2023-May.txt.gz": gzip.compress(mbox(ONE, TWO))},
        {"Inbox": b"\xef\xbb\xbf\r\n" + mbox(ONE, TWO).replace(b"\n", b"\r\n"), "Inbox.msf": b"// index"},
        {"Inbox": b"From - Mon May 08 10:00:00 2023\n" + ONE + b"From \n" + TWO.rstrip()},
        {"Inbox": mbox(ONE, TWO).replace(b"\n", b"\r")},
        {"takeout.zip": zipped({"Takeout/Mail/All mail Including Spam and Trash.mbox": mbox(ONE, TWO)})},
        {"cur/1.a:2,S": ONE, ".Work.Orders/new/2.a": TWO, "tmp/3.a": mail(3), "dovecot-uidlist": b"3 V1"},
        {"spam.eml": ONE, "saved/b.EML": FROM_LINE + TWO},
        {"1.emlx": b"%d  \n%s<?xml?><plist/>" % (len(ONE), ONE), "Inbox.mbox/mbox": mbox(TWO)},
    ],
)
def test_every_container_gives_the_same_messages(tmp_path, files):
    expected = read_mbox(tmp_path / "plain", ONE, TWO)
    assert [each.text for each in expected] == ["One", "Two"]
    assert sorted(read(write(tmp_path / "export", files)), key=lambda each: each.id) == expected


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("Closed.\n\nFrom Monday 8 May 10:00 we open.\nNote: bring keys", None),
        ("Closed.\n\nFrom Ines\nPS: bring keys", None),
        ("It began\nFrom a@b.test Mon May  8 10:00:00 2023\n\nand went on.", None),
        (">From Monday we open.", "From Monday we open."),
        (">>From Monday?\nYes.", "Yes."),
        (">Are you open?\n>From Monday?\nYes.", "Yes."),
        ("> Are you open?\n>From Monday.", "From Monday."),
    ],
)
def test_lines_that_start_with_from(tmp_path, body, text):
    assert [each.text for each in read_mbox(tmp_path, mail(1, body), TWO)] == [text or body, "Two"]


@settings(max_examples=100)
@given(st.lists(st.integers(0, 9_000), min_size=1, max_size=6), st.integers(100, 5_000))
def test_an_mbox_splits_alike_wherever_its_chunks_end(sizes, chunk):
    mails = [FROM_LINE + mail(n, ("From here\n" * 900)[:size]) for n, size in enumerate(sizes)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "_CHUNK", chunk)
        assert list(boxes._split(io.BytesIO(b"".join(mails)).read, "mail")) == mails


def test_a_huge_attachment_costs_no_text_and_an_endless_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(boxes, "MAX_HELD", 2**20)
    big = mail(1, **multipart("mixed", "\nOne", "Content-Type: image/png\n\n" + "QUJD\n" * 2**20))
    assert [each.text for each in read_mbox(tmp_path, big, TWO)] == ["One", "Two"]
    monkeypatch.setattr(boxes, "MAX_MAIL", 2**21)
    with pytest.raises(SaybackError, match="more than 2 MB"):
        read_mbox(tmp_path, big)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("all", mbox(mail(X_Gmail_Labels="Opened,Drafts")), "draft"),
        ("all", mbox(mail(X_Gmail_Labels="=?UTF-8?Q?Ge=C3=B6ffnet,Papierkorb?=")), "in the trash"),
        ("Junk.mbox/mbox", mbox(ONE), "spam"),
        ("Trash.sbd/Old", mbox(ONE), "in the trash"),
        ("Inbox", mbox(mail(X_Mozilla_Status="0009")), "in the trash"),
        (".INBOX.Entw&APw-rfe/cur/1.a", ONE, "draft"),
        ("cur/1.a:2,ST", ONE, "in the trash"),
        ("cur/1.a!2,D", ONE, "draft"),
        ("new.eml", mail(X_Unsent="1"), "draft"),
    ],
)
def test_drafts_spam_and_trash_are_skipped(tmp_path, name, content, reason):
    assert [each.reason for each in read(write(tmp_path, {name: content}), Skipped | Message)] == [reason]


def test_a_label_that_only_mentions_spam_is_kept(tmp_path):
    assert len(read_mbox(tmp_path, mail(X_Gmail_Labels='Inbox,Spam recipes,Book/Drafts,"Eggs,spam"'))) == 1


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.pst", b"!BDN...", "readpst"),
        ("a", b"!BDN...", "readpst"),
        ("a.msg", b"\xd0\xcf\x11\xe0..", ".eml"),
    ],
)
def test_outlooks_own_formats_say_how_to_get_the_right_export(tmp_path, name, content, advice):
    with pytest.raises(SaybackError, match=re.escape(advice)):
        read(write(tmp_path, {name: content}) / name)


@pytest.mark.parametrize(
    ("mails", "owners"),
    [
        ([{"X_Gmail_Labels": "Sent"}] * 5 + [{"X_Gmail_Labels": "Sent", "From": LIN}], {INES}),
        ([{"X_Gmail_Labels": "Sent"}, {"From": LIN, "Delivered_To": "me@home.test"}], {INES, "me@home.test"}),
        ([{"Delivered_To": OMAR}, {"Delivered_To": LIN}], set()),
        ([{"Delivered_To": "b@lists.test", "List_Post": "<mailto:b@lists.test>"}], set()),
        ([{}, {"To": LIN}, {"From": "boss@bakery.test", "To": INES}], {INES}),
        ([{}, {"From": OMAR, "To": INES}], set()),
        ([{"From": each, "To": "b@lists.test"} for each in (INES, OMAR, LIN)], set()),
    ],
)
def test_the_owner_is_named_only_on_evidence(tmp_path, mails, owners):
    built = [mail(number, **fields) for number, fields in enumerate(mails)]
    assert {each.person for each in read_mbox(tmp_path, *built, kind=Owner)} == owners
    assert not read_mbox(tmp_path, *built, kind=Owner, public=True)


def test_a_gmail_reaction_lands_on_the_mail_that_it_answers(tmp_path):
    parts = "\nOmar reacted", 'Content-Type: text/vnd.google.email-reaction+json\n\n{"emoji": "👍"}'
    (found,) = read_mbox(tmp_path, ONE, mail(2, after=[1], From=OMAR, **multipart("alternative", *parts)))
    assert found.reactions == {"👍": (OMAR,)}


def test_ids_that_are_missing_reused_or_circular(tmp_path):
    nameless = [mail(3, text, Message_ID=None) for text in ("Yes", "No", "Yes")]
    reused = [mail(n, text, Message_ID="<same@a.test>") for n, text in ((4, "Rye"), (5, "Oats"), (4, "Rye!"))]
    found = read_mbox(tmp_path, *nameless, *reused, mail(6, after=[7]), mail(7, after=[6]))
    keys = [each.key for each in found]
    assert keys[0] == keys[2] != keys[1] and keys[3] == keys[5] != keys[4]
    assert found[6].channel == found[7].channel


def test_one_subject_does_not_make_one_thread(tmp_path):
    found = read_mbox(tmp_path, mail(1), mail(2), mail(3, Subject="Re: Flour", To=LIN))
    assert len({each.channel for each in found}) == 3


@st.composite
def forests(draw):
    """Each mail's ancestors, oldest first."""
    lines = []
    for number in range(draw(st.integers(1, 9))):
        parent = draw(st.integers(-1, number - 1))
        lines.append([] if parent < 0 else [*lines[parent], parent])
    return lines


@given(forests(), st.data())
def test_threads_are_the_same_in_any_order_and_any_part(tmp_path_factory, lines, data):
    folder, numbers = tmp_path_factory.mktemp("threads"), range(len(lines))
    whole = [mail(n, after=lines[n]) for n in numbers]
    alone = {found.id: found.channel for each in whole for found in read_mbox(folder, each)}
    assert len(set(alone.values())) == lines.count([])
    # Some programs name only the parent.
    terse = [mail(n, after=lines[n][-1:] if data.draw(st.booleans()) else lines[n]) for n in numbers]
    assert {each.id: each.channel for each in read_mbox(folder, *data.draw(st.permutations(terse)))} == alone


@pytest.mark.parametrize("parts", [("12", "23"), ("13", "2"), ("3", "12"), ("2", "3", "1"), ("3", "123")])
@pytest.mark.parametrize("at_once", [True, False])
def test_overlapping_exports_store_each_mail_once_in_one_thread(tmp_path, parts, at_once):
    mails = {"1": ONE, "2": TWO, "3": mail(3, "Three", after=[2])}
    write(tmp_path, {part: mbox(*(mails[number] for number in part)) for part in parts})
    with Sayback(tmp_path / "home") as home:
        for paths in [parts] if at_once else [[part] for part in parts]:
            home.import_(*(tmp_path / part for part in paths))
        stored = list(home.messages())
    assert [each.text for each in stored] == ["One", "Two", "Three"]
    assert len({each.channel for each in stored}) == 1
