from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.exports import Tally, read, zipped

from sayback.errors import SaybackError
from sayback.events import Channel
from sayback.message import MAX_TEXT, Message
from sayback.sources import ImportQuestion, Owner, Skipped

LRM = "\u200e"
FIRST = "20/05/2023, 10:00 - Ana: Soup?\n"
IOS_FIRST = "[20.05.23, 10:00:00] Ana: Soup?\r\n"


@pytest.fixture
def parse(tmp_path):
    def parse(content, kind=Message, name="chat.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [each for each in read(tmp_path / name, **{"zone": UTC} | options) if isinstance(each, kind)]

    return parse


def texts(messages):
    return [message.text for message in messages]


def test_a_chat_between_two(parse):
    chat = FIRST + "20/05/2023, 10:01 - Bo Li: yes: leek\n"
    options = {"name": "WhatsApp Chat with Bo Li (2).txt", "zone": ZoneInfo("Europe/Paris"), "public": True}
    _, reply, channel, owner = parse(chat, Message | Channel | Owner, **options)
    assert (reply.author, reply.name, reply.text) == ("whatsapp:Bo Li", "Bo Li", "yes: leek")
    assert (reply.time, reply.to) == (datetime(2023, 5, 20, 8, 1, tzinfo=UTC), ("whatsapp:Ana",))
    assert (channel.name, channel.direct, channel.public, reply.public) == ("Bo Li", True, False, False)
    assert owner.person == "whatsapp:Ana"


def test_a_group_addresses_only_those_mentioned_and_names_no_owner(parse):
    chat = FIRST + "20/05/2023, 10:01 - ~\u202fCy: @\u2068Ana\u2069 @\u2068Di\u2069 yes\n"
    first, reply, channel = parse(chat, Message | Channel | Owner, name="WhatsApp Chat with Ana's party.txt")
    assert (first.to, reply.to, reply.name, reply.text) == ((), ("whatsapp:Ana",), "Cy", "@Ana @Di yes")
    assert channel.direct is False


@pytest.mark.parametrize(
    "name",
    [
        "WhatsApp-Chat mit Bo",
        "Chat de WhatsApp con Bo",
        "Conversa do WhatsApp com Bo",
        "Discussion WhatsApp avec Bo",
        "Чат WhatsApp с Bo",
        "Bo ile WhatsApp Sohbeti",
        "WhatsApp_Chat_-_Bo",
        "与Bo的 WhatsApp 聊天",
    ],
)
def test_the_zips_name_gives_the_other_person(parse, name):
    content = zipped({"_chat.txt": IOS_FIRST + "[20.05.23, 10:01:00] Bo 🌱: yes"})
    assert [owner.person for owner in parse(content, Owner, name=f"{name}.zip")] == ["whatsapp:Ana"]


@pytest.mark.parametrize(
    "start",
    [
        "5/20/23, 9:07\u202fPM - ",
        "\ufeff20/05/2023 21:07 – ",
        "[20/05/2023 à 21:07:00] ",
        "[21:07, 20/5/2023] ",
        "20/05/2023 21:07:00: ",
        "\u200f٢٠\u200f/٥\u200f/٢٠٢٣، ٩:٠٧ م - ",
        "2023. 5. 20. 오후 9:07 - ",
        "[2023/5/20 下午9:07:00] ",
        "20-05-2023 21.07 - ",
    ],
)
def test_layouts(parse, start):
    (message,) = parse(f"{start}\u202a+44\xa07700\u2011900123\u202c: a - b: c\r\nd\r\n")
    assert (message.name, message.text) == ("+44 7700-900123", "a - b: c\nd")
    assert message.time == datetime(2023, 5, 20, 21, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "line",
    [
        "\nBo: hi",
        "[20/05, 09:00] Bo: pasted",
        "[20/05/2023, 09:00:00] Bo: pasted from an iPhone",
        "20/05/23, 10:00 - Bo: another form of date",
        "31/02/2023, 10:00 - Bo: no such day",
        "28/05/2023, 18:30 - dinner\nbring wine",
        "a\u2028b\x0cc 👩\u200d🔬 می\u200cروم",
    ],
)
def test_what_only_looks_like_a_new_entry_stays_in_its_message(parse, line):
    assert texts(parse(f"{FIRST}{line}\n20/05/2023, 10:01 - Bo: ok")) == [f"Soup?\n{line}", "ok"]


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        ('Ana changed the subject from "A" to "B: c"\nmore', None),
        ("Ana hat den Betreff zu „Essen: Mai“ geändert", None),
        ("Ana changed the group description: soup", None),
        ("Bo: <Médias omis>", None),
        ("Bo: <Без медиафайлов>", None),
        ("Bo: <Media omitted>\nlook", "look"),
        ("Bo: <View once voice message omitted>", None),
        ("Bo: Se eliminó este mensaje.", None),
        ("Bo: This message was deleted by admin Cy Dole", None),
        ("Bo: Diese Nachricht wurde von Admin Cy gelöscht.", None),
        ("Bo: You deleted this message as admin", None),
        ("Bo: <Filer har utelämnats>", None),
        ("Bo: 不在着信", None),
        ("Meta AI: Here is a recipe.", None),
        *[
            (f"Bo: {text}", text)
            for text in ("<social media rant>", "ok <not edited>", "This message was deleted by admin Cy?")
        ],
        ("Bo: null", None),
        *[(f"Bo: {text}", text) for text in ("Null", "this message was deleted", "missed video call")],
        ("Bo: Táto správa bola odstránená", None),
        ("Bo: Αναπάντητη βιντεοκλήση", None),
        ("Bo: live-sijainti jaettu", None),
        ("Bo: <Uten vedlegg>", None),
        ("Bo: Cy.vcf (fájl csatolva)", None),
        (f"Bo: {LRM}Cy.vcf (ffeil wedi'i hatodi)", None),
        ("Ana a changé le sujet en « Soupe : mai »", None),
        ("Ana heeft het onderwerp gewijzigd naar 'Soep: mei'", None),
        ("Ana 将主题更改为“汤: 五月”", None),
        ("Ana added Work: Bo", None),
        ("Bo:", None),
        ("Bo: Missed video call", None),
        (f"Bo: {LRM}IMG-20230520-WA0001.jpg (liitetiedosto)\nlook", "look"),
        ("Bo: menu.pdf (Datei angehängt)\nmenu.pdf", None),
        ("Bo: location: https://maps.google.com/?q=48.1,-2.3", None),
        ("Bo: ENQUETE:\nSopa?\nOPÇÃO: sim (2 votos)\nOPÇÃO: não (0 voto)", None),
        ("Bo: ja <Diese Nachricht wurde bearbeitet.>", "ja"),
        *[
            (f"Bo: {text}", text)
            for text in ("<3", "<promise>", "use <b>", "menu.pdf (the new one)", "NULL?")
        ],
        ("Bo: This message was deleted by mistake", "This message was deleted by mistake"),
        ('Robert "Bo" Li: hi', "hi"),
        (f"Bo: {LRM}hello", "hello"),
    ],
)
def test_androids_own_words(parse, rest, kept):
    found = parse(f"{FIRST}20/05/2023, 10:01 - {rest}\n", Message | Skipped)
    assert [getattr(each, "text", None) for each in found] == ["Soup?", kept]


@pytest.mark.parametrize(
    ("lead", "body", "kept"),
    [
        ("", f"{LRM}Puhelu. {LRM}Ei vastausta", None),
        ("", f"{LRM}POLL:\nSoup?\n{LRM}OPTION: yes (1 vote)", None),
        (LRM, f"{LRM}kuva jätetty pois", None),
        (LRM, f"{LRM}<liite: 00000003-PHOTO-2023-05-20-10-01-00.jpg>", None),
        (LRM, f"look {LRM}kuva jätetty pois", "look"),
        (LRM, f"look {LRM}<attached: 00000003-a.jpg> {LRM}<This message was edited>", "look"),
        (LRM, f"menu.pdf • {LRM}2 pages {LRM}document omitted", None),
        ("", f"menu.pdf • {LRM}2 pages {LRM}document omitted", None),
        (LRM, f"menu.docx {LRM}<attached: 00000004-menu.docx>", None),
        ("", f"yes {LRM}<Ce message a été modifié>", "yes"),
        ("", f"yes {LRM}<Sõnumit on muudetud>", "yes"),
        ("", "\u200fשלום", "שלום"),
        ("", f"ring {LRM}my office", "ring my office"),
    ],
)
def test_an_iphones_own_words_in_any_language(parse, lead, body, kept):
    found = parse(f"{IOS_FIRST}{lead}[20.05.23, 10:01:00] Bo: {body}\r\n", Message | Skipped)
    assert [getattr(each, "text", None) for each in found] == ["Soup?", kept]


@pytest.mark.parametrize(
    "name",
    [
        'Cy 55" telly',
        "Cy 6'2\" tall",
        "Cy “the van",
        "Cy „Dee“ Dole",
        "Cy (added by Bo)",
        "Cy added value",
        "- Cy",
    ],
)
def test_a_name_that_resembles_a_notice_is_a_person(parse, name):
    text = "it's the big one" if "“the" in name else 'the 40" is sold'
    _, reply = parse(f"{FIRST}20/05/2023, 10:01 - {name}: {text}")
    assert (reply.name, reply.text) == (name, text)


@pytest.mark.parametrize(
    ("author", "text", "is_typed"),
    [
        ("Bo", "020 7946 0000", True),
        ("Bo", "+1 (202) 555-0100 after six", True),
        ("Ana", "+44 7700 900001 was the old one", True),
        ("Bo", "https://soup.test/leek", True),
        ("Bo", "👍", True),
        ("Soup club", "+44 7700 900001 ist beigetreten", False),
        ("Old name", "+44 7700 900001 left", False),
        ("Ana", "+44 7700 900001 hat Ana hinzugefügt", False),
        ("+44 7700 900001", "+44\xa07700\xa0900001 ist ein Kontakt", False),
    ],
)
def test_on_an_iphone_what_was_pasted_may_bear_a_mark_too(parse, author, text, is_typed):
    opening = f"[20.05.23, 09:00:00] Soup club: {LRM}Tervetuloa\n"
    chat = f"{opening}{IOS_FIRST}[20.05.23, 10:01:00] {author}: {LRM}{text}"
    assert texts(parse(chat)) == ["Soup?", text][: 1 + is_typed]


def test_on_an_iphone_the_same_words_without_a_mark_were_typed(parse):
    entries = [f"Bo: {LRM}image omitted", "Bo: image omitted", f"{LRM}Bo changed the subject to “a: b”"]
    assert texts(parse("".join(f"[20.05.23, 10:01:00] {each}\n" for each in entries))) == ["image omitted"]


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        ("Bo: <image omitted> look", "look"),
        ("Bo: <voice message omitted>", None),
        ("Bo: <document omitted> menu.pdf", None),
        ("Bo: <album message>", None),
        ("Bo: image (file attached) look", "look"),
        ("Bo: [Forwarded many times] Share this", None),
        ("Bo: Poll: Soup?\n    - yes\n    - no", None),
        ("Bo: Contact: BEGIN:VCARD\nFN:Cy\nEND:VCARD", None),
        ("Bo: Location: 48.1, -2.3 - https://maps.google.com/?q=48.1,-2.3", None),
        ("- Topic: soup", None),
        *[(f"Bo: {text}", text) for text in ("<sigh> fine", "[citation needed] no", "Buy: these\n- a\n- b")],
    ],
)
def test_the_desktop_apps_export(tmp_path, rest, kept):
    notice = "Messages are end-to-end encrypted, and nobody outside this chat can read them, nor WhatsApp."
    chat = f"{notice}\n[5/6/23, 1:00:00 PM] You: Soup?\n[5/6/23, 1:01:00 PM] {rest}\n"
    files = {"chat.txt": chat, "chat.md": "# Bo", "media/list.csv": "author,text\nCy,attached"}
    (tmp_path / "Bo.zip").write_bytes(zipped(files))
    messages = [each for each in read(tmp_path / "Bo.zip", zone=UTC) if isinstance(each, Message)]
    assert texts(messages) == list(filter(None, ["Soup?", kept]))
    assert messages[0].time == datetime(2023, 5, 6, 13, tzinfo=UTC)


def test_a_contacts_name_may_hold_a_colon(parse):
    chat = FIRST + "20/05/2023, 10:01 - Work: Bo: yes"
    _, reply = parse(chat, name="WhatsApp Chat with Work_ Bo.txt")
    assert (reply.name, reply.text) == ("Work: Bo", "yes")


def test_lines_above_the_first_entry_are_counted(parse):
    skipped, *messages = parse("end of a message\n" + FIRST * 2, Message | Skipped)
    assert (skipped.where, texts(messages)) == ("chat.txt, line 1", ["Soup?", "Soup?"])


def test_an_unknown_languages_placeholder_is_known_by_recurring(parse):
    assert texts(parse(FIRST + "20/05/2023, 10:01 - Bo: <Meedia välja jäetud>\n" * 3)) == ["Soup?"]


def dated(*days):
    return "".join(f"{day}, 10:00 - Ana: hi\n" for day in days)


@pytest.mark.parametrize(
    ("chat", "order", "first"),
    [
        (dated("03/04/23", "03/25/23"), None, "2023-03-04"),
        (dated("03/04/23", "03/25/23"), "dmy", "2023-03-04"),
        (dated("03/04/23", "01/05/23"), None, "2023-04-03"),
        (dated("03/04/23", "03/05/23"), "mdy", "2023-03-04"),
        (dated("04/04/23"), None, "2023-04-04"),
        (dated("23/04/05", "23/04/06", "23/04/09"), None, "2023-04-05"),
        (
            dated("03/04/23") + "03/04/23, 10:01 - Bo: IMG-20230304-WA0001.jpg (file attached)",
            None,
            "2023-03-04",
        ),
    ],
)
def test_the_order_of_dates_is_decided_for_the_whole_file(parse, chat, order, first):
    assert parse(chat, date_order=order)[0].time.date().isoformat() == first


def test_an_order_that_nothing_settles_is_asked_for(parse):
    with pytest.raises(ImportQuestion, match=r"03/04/23.*--date-order dmy or --date-order mdy") as asked:
        parse(dated("03/04/23", "05/04/23"))
    assert (asked.value.option, list(asked.value.choices)) == ("date_order", ["dmy", "mdy"])


def test_an_attached_table_is_not_an_export(parse):
    chat = FIRST + "20/05/2023, 10:01 - Bo: list.csv (file attached)"
    assert texts(parse(zipped({"a.txt": chat, "list.csv": "name,text\nx,y"}))) == ["Soup?"]


def test_a_message_past_the_limit_is_skipped(parse):
    found = parse(FIRST + "word\n" * MAX_TEXT + FIRST, Message | Skipped)
    assert (found[0].reason, found[1].text) == ("text longer than 200,000 characters", "Soup?")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("app.txt", "[2023-05-20 10:00:00] local.ERROR: failed\n", "not an export"),
        ("msgstore.db.crypt14", "\x01\x02", "Export chat"),
    ],
)
def test_what_is_no_chat(parse, name, content, said):
    with pytest.raises(SaybackError, match=said):
        parse(content, name=name)


def test_progress_reaches_its_total(tmp_path):
    (tmp_path / "a.txt").write_text(FIRST, encoding="utf-8")
    read(tmp_path, tally := Tally())
    assert tally.done == tally.total > 0


LAYOUTS = ["{0:%d/%m/%Y, %H:%M} - ", "{0.month}/{0.day}/{0:%y, %I:%M %p} - ", "[{0:%d.%m.%y, %H:%M:%S}] "]
typed = st.text("ab 1:-/,[]<\n😀", min_size=1, max_size=20).map(str.strip).filter(bool)


@given(
    st.sampled_from(LAYOUTS),
    st.lists(st.tuples(st.integers(0, 3_000), st.sampled_from(["Ana", "Bo Li", "李"]), typed), min_size=1),
)
def test_any_chat_reads_back_with_distinct_ids(tmp_path_factory, layout, turns):
    time, said = datetime(2023, 5, 20, tzinfo=UTC), []
    for minutes, name, text in turns:
        time += timedelta(minutes=minutes if said else 0)
        said.append((time, name, text))
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(
        "".join(f"{layout.format(at)}{name}: {text}\n" for at, name, text in said), encoding="utf-8"
    )
    messages = [each for each in read(path, zone=UTC) if isinstance(each, Message)]
    assert [(each.time, each.name, each.text) for each in messages] == said
    assert len({each.id for each in messages}) == len(said)


CHAT = "20/05/2023, 10:00 - Ana: Soup?\n20/05/2023, 10:01 - Bo: leek\n20/05/2023, 10:01 - Ana: fine\n{}\n"
AT_FIVE, END = "20/05/2023, 10:02 - Bo: at five", "\n20/05/2023, 10:09 - Ana: ok"
DELETED = "20/05/2023, 10:02 - Bo: This message was deleted"
AT_SIX = "20/05/2023, 10:02 - Bo: at six <This message was edited>"


@pytest.mark.parametrize(
    ("first", "second", "gone"),
    [
        (AT_FIVE, DELETED, ["at five"]),
        (AT_FIVE, AT_SIX + END, ["at five"]),
        (AT_FIVE + END, END, []),
        (AT_FIVE + END, DELETED.replace("Bo", "Ana") + END, []),
        (f"{AT_FIVE}\n{AT_FIVE} sharp", DELETED, []),
        (f"{AT_FIVE}\n{AT_SIX}", AT_SIX, []),
        (AT_SIX.replace("six", "seven") + END, AT_SIX, []),
    ],
    ids=["deleted", "edited", "only missing", "another's", "one of two", "known edit", "older export"],
)
def test_a_newer_export_removes_what_it_shows_to_be_deleted_or_edited(parse, first, second, gone):
    stored = {each.key: each.text for each in parse(CHAT.format(first))}
    later = parse(CHAT.format(second), stored_keys=lambda prefix: iter(stored))
    assert later[0].key in stored
    assert [stored[each.key] for each in later if each.deleted] == gone
