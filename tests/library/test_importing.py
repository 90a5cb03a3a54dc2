import io
import json
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from chats import telegram
from sources.exports import zipped
from typer.testing import CliRunner

from sayback import Sayback, SaybackError, Stream
from sayback.apps.cli import app


@pytest.fixture
def library(tmp_path):
    with Sayback(tmp_path / "home") as library:
        yield library


@pytest.fixture
def save(tmp_path):
    folders = (tmp_path / "downloads" / str(n) for n in range(100))

    def save(name, content):
        path = next(folders) / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def chat(*turns, start=0):
    return "".join(f"20/05/2023, 10:{start + at:02} - {turn}\n" for at, turn in enumerate(turns))


def sizes(library):
    return sorted(Counter(message.channel for message in library.messages()).values())


TURNS = [f"{('Ana', 'Bo')[n % 2]}: number {n}" for n in range(30)]
WITH_BO = "WhatsApp Chat with Bo.txt"


@pytest.mark.parametrize("is_one_import", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((WITH_BO, chat(*TURNS[:3])), ("WhatsApp Chat with Bo (1).txt", chat(*TURNS[:5])), [5]),
        ((WITH_BO, chat(*TURNS[:3])), (WITH_BO, chat(*TURNS[5:8], start=5)), [6]),
        (("a.txt", chat(*TURNS[:4])), ("b.txt", chat(*TURNS[2:5], "Cy: I am new", start=2)), [6]),
        ((WITH_BO, chat(*TURNS[:20])), ("WhatsApp Chat with B.txt", chat(*TURNS).replace("Bo:", "B:")), [30]),
        (
            (WITH_BO, chat(*TURNS[:5])),
            ("WhatsApp Chat with B.txt", chat(*TURNS[:7]).replace("Bo:", "B:")),
            [7],
        ),
        (("_chat.txt", chat("Ana: hi", "Bo: ok")), ("_chat.txt", chat("Ana: hi", "Cy: ok")), [2, 2]),
        (
            (WITH_BO, chat("Ana: hi", "Bo: x")),
            ("WhatsApp Chat with Bo (1).txt", chat("Ana: yo", "Bo: y")),
            [2, 2],
        ),
        (
            (WITH_BO, chat("Ana: hi", "Bo: ok")),
            ("WhatsApp Chat with Us.txt", chat("Ana: hi", "Bo: ok")),
            [2, 2],
        ),
        (("a.csv", "id,text\n1,x\n2,y\n"), ("a.csv", "id,text\n1,p\n2,q\n3,r\n"), [2, 3]),
        (("a.csv", "user,text\na,x\nb,y\n"), ("b.csv", "user,text\nc,z\nb,y\na,x\nb,y\nb,w\n"), [5]),
    ],
)
def test_later_exports_merge_and_different_chats_do_not(
    library, save, first, second, expected, is_one_import
):
    paths = [save(*first), save(*second)]
    for some in [paths] if is_one_import else [paths[:1], paths[1:]]:
        library.import_(*some)
    assert sizes(library) == expected
    assert library.import_(*paths, zone="asia/tokyo").changes.added == 0


def test_a_message_deleted_between_two_exports_goes_and_stays_gone(library, save):
    older = save(WITH_BO, chat(*TURNS[:3]))
    newer = save(WITH_BO, chat(TURNS[0], "Bo: This message was deleted", TURNS[2]))
    for path in (older, newer, older):
        library.import_(path)
    assert [message.text for message in library.messages()] == ["number 0", "number 2"]


@pytest.mark.parametrize("seed", range(3))
def test_a_chat_exported_again_in_other_zones_is_stored_once(library, save, seed):
    rng = random.Random(seed)
    time, turns = datetime(2023, 3, 5, tzinfo=UTC), []  # Each zone starts its summer time on another day.
    for number in range(120):
        time += timedelta(minutes=rng.choice([0, 1, 60, 330, 1440]))
        turns.append((time, rng.choice(["Ana", "Bo"]), rng.choice(["ok", f"number {number}"])))
    for zone, end in [("Europe/Paris", 70), ("Asia/Kolkata", 90), ("America/Denver", 120), ("UTC", 120)]:
        lines = (
            f"{at.astimezone(ZoneInfo(zone)):%d/%m/%Y, %H:%M} - {by}: {text}\n"
            for at, by, text in turns[:end]
        )
        path = save(WITH_BO, "".join(lines))
        library.import_(path)
        assert sizes(library) == [end]
        assert library.import_(path).changes.added == 0


JANUARY = (
    "channel,id,reply to,author,time,text\nx,1,,ana,2023-01-20 10:00:30,ok\nx,2,1,bo,2023-01-20 10:05,good\n"
)


@pytest.mark.parametrize("is_one_import", [True, False])
def test_tables_whose_ids_start_again_lose_no_row_and_no_link(library, save, is_one_import):
    february = (
        "channel,id,reply to,author,time,text\nx,2,1,cy,2023-02-20 10:05,fine\nx,1,,ana,2023-02-20 10:00,ok\n"
    )
    paths = [save("a.csv", JANUARY), save("b.csv", february)]
    for some in [paths] if is_one_import else [paths[:1], paths[1:]]:
        library.import_(*some)
    first, second, third, fourth = library.messages()
    assert (first.id, second.reply_to, fourth.reply_to) == ("1", "1", third.id)
    assert library.import_(*reversed(paths), zone="asia/tokyo").changes.added == 0


def test_a_table_saved_again_or_revised_keeps_its_ids(library, save):
    library.import_(save("a.csv", JANUARY))
    library.join_aliases("bo", "ana")
    assert library.import_(save("b.csv", JANUARY.replace(":00:30", ":00"))).changes.added == 0
    library.import_(save("c.csv", "channel,id,edited,text\nx,2,2023-01-21 09:00,better\n"))
    assert [each.text for each in library.messages()] == ["ok", "better"]


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_slices_of_many_chats_come_back_whole(library, save, seed):
    rng, paths, expected = random.Random(seed), [], []
    for other in ("Bo", "Cy", "Di"):
        minutes = sorted(rng.choices(range(40), k=40))
        turns = [(minute, rng.choice(["Ana", other]), rng.choice(["ok", "no", "hm"])) for minute in minutes]
        expected.append(sorted(turn[1:] for turn in turns))
        for start, end in rng.sample([(0, 30), (10, 40)], 2):
            lines = [chat(f"{who}: {text}", start=at) for at, who, text in turns if start <= at < end]
            paths.append(save("_chat.txt", "".join(lines)))
    for path in paths:
        library.import_(path)
    found = {}
    for message in library.messages():
        found.setdefault(message.channel, []).append((message.name, message.text))
    assert sorted(map(sorted, found.values())) == sorted(expected)


def test_the_owner_of_a_chat_is_worked_out_and_said(library, save):
    report = library.import_(save(WITH_BO, chat(*TURNS[:2], "Bo: <Media omitted>")))
    assert library.settings.me == "whatsapp:Ana"
    assert "Took Ana as you, because the chat is named after the other person, Bo." in report.lines()
    assert any("skipped 1: file or" in line for line in report.lines())


def test_the_owner_is_the_one_author_in_all_chats(library, save):
    chats = {f"{other}.zip": zipped({"_chat.txt": chat("Ana: hi", f"{other}: ok")}) for other in ("Bo", "Cy")}
    report = library.import_(save("chats.zip", zipped(chats)))
    assert (report.me, report.me_evidence) == ("Ana", "nobody else is in all 2 chats")


def test_an_owner_in_doubt_is_not_guessed_but_can_be_named(library, save):
    path = save("_chat.txt", chat(*TURNS[:2]))
    assert (library.import_(path).me_candidates, library.settings.me) == (["Ana", "Bo"], None)
    assert (library.import_(path, me="bo").me_candidates, library.settings.me) == ([], "whatsapp:Bo")


def test_someone_elses_export_is_not_joined_to_mine(library, save):
    library.import_(save(WITH_BO, chat(*TURNS[:2])))
    report = library.import_(save(WITH_BO, chat("Cy: hello", "Bo: hi", start=30)))
    assert (report.me, report.me_candidates, library.settings.me) == (None, ["Cy"], "whatsapp:Ana")
    assert len({message.author for message in library.messages()}) == 3


def test_me_joins_sources_and_corrects_a_mistake(library, save):
    def authors():
        return {message.text: message.author for message in library.messages()}

    line = {"id": "1", "channel": "a", "author": "ana@example.org", "text": "by mail"}
    library.import_(save("a.jsonl", json.dumps(line)), me=["Ana@Example.org"])
    path = save(WITH_BO, chat("Ana: from ana", "Bo: from bo"))
    for mine, theirs in [("ana", "bo"), ("bo", "ana"), ("ana", "bo")]:
        library.import_(path, me=mine)
        by = authors()
        assert by[f"from {mine}"] == by["by mail"] == library.settings.me != by[f"from {theirs}"]


@pytest.mark.parametrize("group", [("Ana", "Bo", "Cy"), ("Bo", "Cy", "Di")])
def test_a_wrong_choice_is_replaced_by_the_next_and_never_joined_to_it(library, save, group):
    library.import_(save("Club.txt", chat(*(f"{name}: in the club" for name in group))), me="Bo")
    report = library.import_(save("_chat.txt", chat("Ana: just us", "Ed: yes", start=30)), me="Ana")
    assert (library.settings.me, library.aliases()) == ("whatsapp:Ana", {})
    assert "No longer taken as you: whatsapp:Bo." in report.lines()
    assert library.forget(user="whatsapp:Bo", rebuild=False) == 1


@pytest.mark.parametrize("wrong, right", [("bo", "ana"), ("bo@example.org", "ana@example.org")])
def test_me_replaces_an_id_that_writes_in_the_same_chat(library, save, wrong, right):
    library.import_(save("a.csv", f"channel,user,text\nx,{wrong},hi\nx,{right},ho\n"), me=wrong)
    library.import_(save("b.csv", f"channel,user,text\ny,{right},hum\n"), me=right)
    assert (library.settings.me, library.aliases()) == (right, {})


@pytest.mark.parametrize("is_one_import", [True, False])
def test_the_owners_of_two_exports_are_joined_only_when_named(library, save, is_one_import):
    paths = [
        save(WITH_BO, chat(*TURNS[:2])),
        save("result.json", telegram("personal_chat", (9, "Cy"), (5, "Di"))),
    ]
    for some in [paths] if is_one_import else [paths[:1], paths[1:]]:
        report = library.import_(*some)
    assert (library.settings.me, library.aliases(), report.me_candidates) == ("whatsapp:Ana", {}, ["Di"])
    library.import_(paths[1], me="Di")
    assert library.aliases() == {"whatsapp:Ana": ("telegram:user5",)}


def test_the_other_addresses_of_a_mailbox_are_asked_about(library, save):
    sent = "".join(
        f"From {sender} Mon Jan  1 10:00:00 2024\nX-Gmail-Labels: Sent\nMessage-ID: <{at}@example.org>\n"
        f"From: {sender}\nTo: cy@example.net\nDate: 1 Jan 2024 10:0{at} +0000\nSubject: {at}\n\nnote {at}\n\n"
        for at, sender in enumerate(["ana@example.org"] * 4 + ["bo@example.org"] * 3)
    )
    report = library.import_(path := save("desk.mbox", sent))
    assert (library.settings.me, library.aliases()) == ("ana@example.org", {})
    assert any("whether you are also bo@example.org" in line for line in report.lines())
    library.import_(path, me="bo@example.org")
    assert library.aliases() == {"ana@example.org": ("bo@example.org",)}


def test_a_group_that_names_no_owner_lists_who_it_could_be(library, save):
    library.import_(save(WITH_BO, chat(*TURNS[:2])))
    path = save("result.json", telegram("private_group", (5, "Ana L"), (6, "Cy"), (7, "Di")))
    assert library.import_(path).me_candidates == ["Ana L", "Cy", "Di"]
    library.set_owner("whatsapp:Ana", "telegram:user5")
    assert library.import_(path).me_candidates == []


def test_two_writers_of_one_chat_cannot_both_be_the_owner(library, save):
    library.import_(save(WITH_BO, chat(*TURNS[:2])))
    with pytest.raises(SaybackError, match="two people"):
        library.set_owner("whatsapp:Ana", "whatsapp:Bo")
    assert (library.settings.me, library.aliases()) == ("whatsapp:Ana", {})


def test_undoing_an_import_takes_back_who_you_were_in_it(library, save):
    library.import_(save("_chat.txt", chat(*TURNS[:2])), me="Bo")
    library.import_(save("result.json", telegram("private_group", (5, "Ana"), (6, "Cy"))), me="Ana")
    first, second = library.sources()
    library.undo_import(first.number, rebuild=False)
    assert (library.settings.me, library.aliases()) == ("telegram:user5", {})
    library.undo_import(second.number, rebuild=False)
    assert library.settings.me is None


def test_someone_forgotten_is_never_taken_as_the_owner(library, save):
    library.import_(path := save(WITH_BO, chat(*TURNS[:2])))
    library.forget(user="whatsapp:Bo", rebuild=False)
    with pytest.raises(SaybackError, match="forgotten"):
        library.import_(path, me="Bo")
    assert (library.settings.me, sizes(library)) == ("whatsapp:Ana", [1])


def test_an_open_file_is_read_under_the_name_that_it_is_given(library):
    content = zipped({"_chat.txt": chat(*TURNS[:2])})
    library.import_(Stream("WhatsApp Chat - Bo.zip", io.BytesIO(content)))
    assert [each.name for each in library.sources()] == ["WhatsApp Chat - Bo.zip"]
    assert (library.settings.me, sizes(library)) == ("whatsapp:Ana", [2])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"me": "Zed"}, "Nobody here is called 'Zed'.*Ana, Bo"),
        ({"me": ["Ana", "Bo"]}, "two people"),
        ({"zone": "Mars"}, "not a time zone"),
        ({"date_order": "dym"}, "not a date order"),
        ({"encoding": "zip"}, "not an encoding"),
    ],
)
def test_a_wrong_option_stores_nothing(library, save, options, said):
    with pytest.raises(SaybackError, match=said):
        library.import_(save(WITH_BO, chat(*TURNS[:2])), **options)
    assert sizes(library) == []


def test_the_command_passes_its_options_on_and_names_what_is_public(library, save):
    path = save("t.csv", "Wer;Was;Datum;Room\nZoé;Suppe?;03.04.2023 10:00;kitchen\n".encode("cp1252"))
    (path.parent / "notes.txt").write_text("Dear diary", encoding="utf-8")
    options = (
        "--public --me zoé --date-order mdy --timezone Europe/Paris --column text=Was --column author=Wer"
    )
    arguments = ["import", str(path.parent), "--home", str(library.home), "--encoding", "cp1252"]
    said = CliRunner().invoke(app, arguments + options.split(), catch_exceptions=False).stdout
    assert "taken as public: kitchen" in said
    assert "notes.txt" in said
    (message,) = library.messages()
    assert (message.time.isoformat(), library.settings.me) == ("2023-03-04T09:00:00+00:00", "Zoé")


def test_opening_a_home_loads_no_reader(tmp_path):
    code = (
        "import sys, sayback, sayback.apps.cli; sayback.Sayback(sys.argv[1]).close();"
        "print([name for name in sys.modules if name.startswith(('sayback.sources', 'babel'))])"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, check=True)
    assert done.stdout.strip() == b"[]"
