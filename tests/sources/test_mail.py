"""One mail: its headers, its MIME parts and its charset."""

import base64
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP, default

import pytest
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st
from mails import INES, LIN, OMAR, START, mail, mbox, multipart

from sayback.message import Message
from sayback.sources import ReadOptions, Skipped, open_export
from sayback.sources.mail.charsets import decode

PLAIN, HTML = "Content-Type: text/plain\n\n", "Content-Type: text/html\n\n"
PDF = 'Content-Type: application/pdf; name="a.pdf"\nContent-Transfer-Encoding: base64\n\nJVBERi0x'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("mail") / "input"

    def read(content, **options):
        path.write_bytes(content)
        with open_export(path, ReadOptions(**options)) as export:
            (found,) = (each for each in export.records() if isinstance(each, Message | Skipped))
        return found

    return read


def test_a_mail_is_private_to_its_sender_and_recipients(read):
    found = read(mail(To=f'"Aziz, Omar" <{OMAR.upper()}>; crew: {LIN};', Cc=INES, Bcc="boss@bakery.test"))
    assert (found.author, found.name, found.subject) == (INES, "Ines Okoro", "Flour")
    assert found.to == (OMAR, LIN)
    assert set(found.audience) == {INES, OMAR, LIN, "boss@bakery.test"} and not found.public


def test_a_list_is_one_reader_and_its_subscriber_another(read):
    found = read(mail(To="bakers@lists.test", List_Post="<mailto:bakers@lists.test>", Delivered_To=LIN))
    assert set(found.audience) == {INES, "bakers@lists.test", LIN}


def test_an_open_archive_keeps_no_blind_copies(read):
    found = read(mail(Bcc=LIN, Subject=None), public=True)
    assert (found.public, found.audience, found.to, found.subject) == (True, None, (OMAR,), "")


@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ({"From": "Ines at bakery.test (Ines (Nessa) Okoro)"}, "Ines (Nessa) Okoro"),
        ({"From": "ines at bakery.test (ines at bakery.test)"}, None),
        ({"From": "Ines Okoro <ines at bakery.test>"}, "Ines Okoro"),
        ({"From": f"Okoro, Ines <{INES}>"}, "Okoro, Ines"),
        ({"From": f'"Ines at home.test" <{INES}>'}, "Ines at home.test"),
        ({"From": f'"Ines <{LIN}>" <{INES}>'}, f"Ines <{LIN}>"),
        ({"From": f"=?utf-8?q?In=C3?=\n =?UTF-8?B?qXM?= <{INES}>"}, "Inés"),
        ({"From": f"=?nonsense?q?In=E9s?= <{INES}>"}, "Inés"),
        ({"From": f"Инес <{INES}>".encode("koi8-r"), "Content_Type": "text/plain; charset=koi8-r"}, "Инес"),
        (
            {
                "From": "Ines via Bakers <b@lists.test>",
                "List_Post": "<mailto:b@lists.test>",
                "Reply_To": INES,
            },
            "Ines",
        ),
    ],
)
def test_senders(read, headers, name):
    found = read(mail(**headers))
    assert (found.author, found.name) == (INES, name)


PATH = "/O=BAKERY/OU=FIRST GROUP (AB12)/CN=RECIPIENTS/CN="


@pytest.mark.parametrize(
    "sender",
    [
        '"{0} Okoro" <' + PATH + "{0}>",
        "{0} Okoro <{0}@bakery.test>",
        "{0} Okoro [mailto:{0}@bakery.test]",
        "{0}@o @end|ng |rom b@kery@te@t ({0} Okoro)",
        "{0} m@iii@g oii b@kery@test ({0} Okoro)",
        "{0} Okoro",
        '"{0} Okoro" <>',
        '"{0} Okoro" <MAILER-DAEMON>',
        "baker ({0} Okoro)",
        "{0} Okoro <[hidden email]>",
        "{0} Okoro <o...@bakery.test>",
        "{0} Okoro via Bakers <b@lists.test>",
    ],
)
def test_senders_keep_their_names_and_stay_apart_whatever_became_of_their_addresses(read, sender):
    ines, again, ivo = (
        read(mail(n, From=sender.format(name))) for n, name in enumerate(["Ines", "Ines", "Ivo"])
    )
    assert (ines.name, ivo.name) == ("Ines Okoro", "Ivo Okoro")
    assert ines.author == again.author != ivo.author
    assert ines.author in ines.audience


def test_an_exchange_recipient_is_the_same_person_when_they_write(read):
    omar = f'"Aziz, Omar" <{PATH}OAZIZ>'
    assert read(mail(To=f"{omar}; {LIN}")).to == (read(mail(From=omar)).author, LIN)


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("“Rye” is 3 €", "cp1252", "ISO-8859-1"),
        ("Crème brûlée", "cp1252", "us-ascii"),
        ("Crème brûlée", "utf-8", "iso-8859-1"),
        ("Crème brûlée", "utf-8", "x-unknown"),
        ("Crème brûlée", "utf-8", "punycode"),
        ("Crème brûlée", "utf-8-sig", ""),
        ("Crème brûlée", "utf-16", "utf-16"),
        ("Crème brûlée", "utf-7", "utf-7"),
        ("Crème brûlée", "utf-16-le", "UTF-16LE"),
        ("Sí, mañana", "cp1252", ""),
        ("Doğu, Česko, 한국", "utf-8", "us-ascii"),
        ("Crème", "utf-8", "cp9999"),
        ("Crème brûlée", "cp850", "ibm850"),
        ("Crème brûlée", "mac-roman", "macintosh"),
        ("Mąka już jest", "iso8859-2", "iso8859_2"),
        ("Мука пришла", "cp1251", "windows-1251"),
        ("הקמח הגיע", "iso8859-8", "iso-8859-8-i"),
        ("面粉到了，朱镕😀", "gb18030", "GB2312"),
        ("①小麦粉が届きました", "cp932", "Shift_JIS"),
        ("小麦粉が届きました", "iso2022_jp", "ISO-2022-JP"),
        ("밀가루 똠", "cp949", "ks_c_5601-1987"),
        ("밀가루", "iso2022_kr", "iso-2022-kr"),
    ],
)
def test_charsets_that_are_narrow_unknown_or_wrong(read, text, encoding, label):
    body = base64.encodebytes(text.encode(encoding))
    found = read(
        mail(body=body, Content_Type=f'text/plain; charset="{label}"', Content_Transfer_Encoding="base64")
    )
    assert found.text == text


@pytest.mark.parametrize(
    ("text", "encoding", "label", "head"),
    [
        (
            "Мука пришла",
            "koi8-r",
            "",
            '<title>Мука</title><meta content="text/html; charset=KOI8-R" http-equiv=content-type>',
        ),
        (
            "Το αλεύρι ήρθε",
            "cp1253",
            "us-ascii",
            "<meta name=viewport content='width=9'><META CHARSET=windows-1253>",
        ),
        ("①小麦粉", "cp932", "unknown-8bit", "<meta charset=x-sjis>"),
        ("Мука пришла", "utf-8", "utf-8", "<meta charset=koi8-r>"),
        ("Crème", "utf-8", "", "<meta charset=unicode>"),
        ("Crème", "utf-8", "", ""),
    ],
)
def test_html_may_name_its_own_charset(read, text, encoding, label, head):
    body = f"<head>{head}</head><p>{text}".encode(encoding)
    assert read(mail(body=body, Content_Type=f'text/html; charset="{label}"')).text == text


def test_a_stray_byte_spoils_only_itself(read):
    body = "面粉到了, да ".encode() + b"caf\xe9"
    assert read(mail(body=body, Content_Type="text/plain; charset=utf-8")).text == "面粉到了, да caf\ufffd"


@given(
    st.sampled_from([b"", b"\xff\xfe", b"\xed\xa0"]),
    st.binary(max_size=12),
    st.sampled_from([*webencodings.LABELS, "", "utf7", "utf-32-be", "iso2022jp2", "iso-2022-jp-3", "ms936"]),
)
def test_any_bytes_under_any_label_give_text_that_can_be_stored(start, rest, label):
    text = decode(start + rest, label)
    assert text.encode().decode() == text


@pytest.mark.parametrize(
    ("headers", "minutes"),
    [
        ({"Date": "8 May 23 12:30 +0200 (CEST)"}, 30),
        ({"Date": "Mon, 8 May 2023 12:30:00 CEST"}, 30),
        ({"Date": "Mon, 8 May 2023 16:00:00 GMT+5:30"}, 30),
        ({"Date": "Mon, 8 May 2023 10:30:00 -0000"}, 30),
        ({"Date": "Mon, 8 May 2023 06:30:00 EDT"}, 30),
        ({"Date": "Monday, May 8, 2023 1:30 PM +0300"}, 30),
        ({"Date": "Mon, 8 May 2023 1:30 p.m."}, 30),
        ({"Date": "2023-05-08T12:30:00+02:00"}, 30),
        ({"Date": "Mon, 8 May 2023 13:30:00"}, 30),
        ({"Date": "soon", "Received": "by mill.test; Mon, 8 May 2023 10:07:00 +0000"}, 7),
        ({"Date": "Thu, 1 Jan 1970 00:00:00 +0000"}, 0),
        ({"Date": "Mon, 8 May 2999 10:30:00 +0000"}, 0),
        ({"Date": "Mon, 38 May 2023 10:30:00 +9999"}, 0),
        ({"Date": None}, 0),
    ],
)
def test_dates_fall_back_on_when_the_mail_arrived(read, headers, minutes):
    zone = datetime.fromisoformat("2023-01-01T00:00+03:00").tzinfo
    assert read(mbox(mail(**headers)), zone=zone).time == START + timedelta(minutes=minutes)


def test_an_address_that_the_text_leads_up_to_is_no_signature(read):
    text = "Please send it to:\n\nInes Okoro\n4 Mill Lane\nTel: 0113 496 0000"
    assert read(mail(body=text)).text == text


def test_a_console_session_is_no_quotation_in_a_mail_that_answers_nothing(read):
    text = "Why this?\n> loaves <- c(1, NA)\n> sum(loaves)\n[1] NA"
    assert read(mail(body=text)).text == text
    assert read(mail(2, "> sum(loaves)\nDrop the NA.", after=[1])).text == "Drop the NA."
    assert read(mail(body="> Is it in?\nYes")).text == "Yes"


def test_a_mail_with_no_time_at_all_is_kept(read):
    assert read(mail(Date=None)).time is None


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (multipart("alternative", HTML + "<p>Rich</p>", PLAIN + "Plain"), "Plain"),
        (multipart("alternative", PLAIN + " ", HTML + "<p>Rich</p>"), "Rich"),
        (multipart("alternative", PLAIN + "Please view this mail in HTML.", HTML + "Rich"), "Rich"),
        (multipart("alternative", PLAIN + "Is the *HTML* at https://a.test ready?", HTML + "x"), None),
        (multipart("mixed", PLAIN + "Above", PDF, PLAIN + "Below"), "Above\n\nBelow"),
        (multipart("mixed", "\nNo headers"), "No headers"),
        (
            multipart("mixed", PLAIN + "See notes", 'Content-Type: text/plain; name="n.txt"\n\nNotes'),
            "See notes",
        ),
        (multipart("mixed", PLAIN + "See this", b"Content-Type: message/rfc822\n\n" + mail(2)), "See this"),
        (multipart("mixed", PLAIN + "Come!", "Content-Type: text/calendar; name=a.ics\n\nBEGIN"), "Come!"),
        (multipart("signed", PLAIN + "Signed", "Content-Type: application/pgp-signature\n\nxx"), "Signed"),
        ({"Content_Type": "multipart/mixed; boundary=cut", "body": f"--cut\n{PLAIN}Cut short"}, "Cut short"),
        ({"Content_Type": "multipart/mixed; boundary=lost", "body": "No parts"}, "No parts"),
        ({"Content_Transfer_Encoding": "Quoted-Printable", "body": "Cr=C3=A8= \nme = 2"}, "Crème = 2"),
        ({"Content_Transfer_Encoding": "base64", "body": "UnllIGlzIGlu\nLg==\n____\nBakers"}, "Rye is in."),
        (
            {"Content_Type": "text/plain; format=flowed", "body": "One \nline\n >kept\n> a \n> b\n-- \nI"},
            "One line",
        ),
        ({"Content_Type": "text/plain; format=flowed; delsp=yes", "body": "Sour \ndough"}, "Sourdough"),
        ({"Subject": "Flour and\nyeast", "Content_Type": "text/html", "body": "<b>Rye</b>"}, "Rye"),
    ],
)
def test_the_text_is_found_among_the_parts(read, fields, text):
    assert read(mail(**fields)).text == (text or "Is the *HTML* at https://a.test ready?")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<title>T</title><style>p{}</style><!-- c --><p>R<i>y</i>e&nbsp;&amp;\n oats<p>Next",
            "Rye & oats\n\nNext",
        ),
        ('<div style="display: none">Preview</div>One<br>Two<script>x</script>', "One\nTwo"),
        ("<ul><li><p>Rye</p><li>Oats</ul><table><tr><td>a<td>b</table>", "- Rye\n\n- Oats\n\na b"),
        ("<pre>a\n  b</pre>", "a\n  b"),
        ('<blockquote type="cite">Is it in?</blockquote>Yes<blockquote>And?</blockquote>No', "Yes\n\nNo"),
        ('Steps<blockquote style="margin:0 0 0 40px;border:none">fold</blockquote>', "Steps\n\nfold"),
        ('Yes<div class="gmail_signature">Ines<br>The Bakery</div>', "Yes"),
        ('<div class="gmail_signature">Typed in the wrong box</div>', "Typed in the wrong box"),
        ('Yes<div class="yahoo_quoted"><div>Ines put:</div>Is it in?</div>', "Yes"),
        ('Yes<hr><div id="x_divRplyFwdMsg">Mai: Ines</div>Is it in?', "Yes"),
        (
            'Yes<div class="gmail_quote"><div class="gmail_attr">Ysgrifennodd Ines:</div><blockquote>In?',
            "Yes",
        ),
        ("<p>Yes<p><b>From:</b> Ines<br><b>Sent:</b> 8 May<br><b>Subject:</b> Flour<p>Is it in?", "Yes"),
        ("<div>" * 5_000 + "Deep", "Deep"),
    ],
)
def test_html(read, html, text):
    assert read(mail(body=html, Content_Type="text/html")).text == text


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"Auto_Submitted": "auto-replied (vacation)"}, "automatic reply"),
        ({"Precedence": "auto_reply"}, "automatic reply"),
        ({"Subject": "=?utf-8?q?R=C3=A9ponse_automatique_:?= Flour"}, "automatic reply"),
        ({"Subject": "Out of Office: Flour", "after": [9]}, "automatic reply"),
        ({"From": "MAILER-DAEMON"}, "bounce or receipt"),
        ({"From": "Mail Delivery System <MAILER-DAEMON>"}, "bounce or receipt"),
        ({"From": "Ines via Docs <share-noreply@docs.test>"}, "automatic notice"),
        ({"From": "postmaster@mill.test", "Subject": "Undeliverable: Flour"}, "bounce or receipt"),
        (multipart("report", PLAIN + "Your mail was read."), "bounce or receipt"),
        ({"From": "orders-no-reply@shop.test"}, "automatic notice"),
        ({"List_Unsubscribe": "<https://shop.test/u>", "List_Id": "<offers.shop.test>"}, "newsletter"),
        ({"Precedence": "list", "List_Post": "NO", "List_Unsubscribe": "<mailto:u@a.test>"}, "newsletter"),
        (
            multipart("alternative", PLAIN + "Invited", "Content-Type: text/calendar\n\nX"),
            "calendar invitation or answer",
        ),
        (multipart("encrypted", "Content-Type: application/pgp-encrypted\n\nVersion: 1"), "encrypted"),
        ({"body": "-----BEGIN PGP MESSAGE-----\n\nhQEM"}, "encrypted"),
        (multipart("mixed", PDF), "no text of its own"),
        ({"body": "word " * 50_000}, "text longer than 200,000 characters"),
    ],
)
def test_what_nobody_wrote_is_skipped(read, fields, reason):
    assert read(mail(**fields)).reason == reason


@pytest.mark.parametrize(
    "fields",
    [
        {"Auto_Submitted": "no"},
        {"Subject": "Out of office next week"},
        {"From": "postmaster@mill.test"},
        {"From": "bruno.reply@mill.test"},
        {
            "Precedence": "bulk",
            "List_Post": "<mailto:b@lists.test>",
            "List_Unsubscribe": "<mailto:u@lists.test>",
        },
    ],
)
def test_people_who_resemble_programs_are_kept(read, fields):
    assert read(mail(**fields)).text == "Is the flour in?"


def test_parts_nested_without_end_are_given_up_on(read):
    body = "".join(f"--{n}x\nContent-Type: multipart/mixed; boundary={n + 1}x\n\n" for n in range(2_000))
    assert read(mail(body=body, Content_Type="multipart/mixed; boundary=0x")).reason == "no text of its own"


WORDS = st.lists(st.text("abcé=ß_ж面😀", min_size=1, max_size=30), min_size=1, max_size=30).map(" ".join)


@given(WORDS, WORDS, st.sampled_from(["8bit", "base64", "quoted-printable"]), st.binary(), st.booleans())
def test_reads_what_the_standard_library_writes(read, subject, text, encoding, attached, is_crlf):
    written = EmailMessage()
    written["From"], written["Subject"], written["Date"] = INES, subject, datetime(2023, 5, 8, tzinfo=UTC)
    written.set_content(f"a{text}a", cte=encoding)
    written.add_alternative("<p>Other</p>", subtype="html")
    written.add_attachment(attached, maintype="application", subtype="octet-stream", filename="é.bin")
    found = read(written.as_bytes(policy=SMTP if is_crlf else default))
    assert found.text == f"a{text}a"
    # The writer itself may lose or add a space where it folds a header.
    assert found.subject.replace(" ", "") == subject.replace(" ", "")


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.integers(0, 600), st.binary(max_size=6) | st.sampled_from([b"\n", b"=?", b"("])))
)
def test_a_damaged_mail_is_read_or_skipped(read, damage):
    parts = (
        HTML + "<p>a</p>",
        "Content-Type: text/plain; charset=utf-7\nContent-Transfer-Encoding: base64\n\nKzJBQS0=",
    )
    content = mail(2, after=[1], Subject="=?utf-7?q?+2AA-?=", **multipart("mixed", *parts))
    for at, junk in damage:
        content = content[:at] + junk + content[at + 1 :]
    found = read(mbox(b"Received: by mill.test\n" + content))
    assert isinstance(found, Skipped) or found.text.encode() == found.text.strip().encode() != b""
