import csv
import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.exports import Tally, read, zipped

from sayback.errors import SaybackError
from sayback.message import Message
from sayback.sources import ImportQuestion, Note, Skipped

CLEAN = 'time,author,text\n2023-05-20 10:00,Zoé,"Soup, then?"\n2023-05-21 18:30,007,None\n'


@pytest.fixture
def parse(tmp_path):
    def parse(content, kind=Message, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [each for each in read(tmp_path / name, **{"zone": UTC} | options) if isinstance(each, kind)]

    return parse


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("é", "e\u0301"),
        "Messages\nDate,2023-06-01\n\n" + CLEAN.replace("\n", ",\n") + ",,,\n  \n",
        CLEAN + "time,author,text\n",
        CLEAN.replace("None", "None\0"),
        "\ufeffsep=;\r\nSENT AT ;From;Message Body\r\n"
        "20.05.2023 10:00;Zoé;Soup, then?\r\n21.05.2023 18:30;007;None",
        "Text\tMood\tDate\tTime\tSender\n"
        "Soup, then?\t\t5/20/23\t10:00 AM\tZoé\nNone\t\t5/21/23\t6:30 PM\t007",
        'time, author, text\n20 May 2023 10:00, Zoé, "Soup, then?"\n21 May 2023 18:30, 007, None\n',
        "time,author,text\n45066.416667,Zoé,Soup, then?\n45067.770833,007,None\n",
        "ts|user|content\n1684576800|Zoé|Soup, then?\n1684693800000|007|None\n",
    ],
)
def test_however_it_is_saved_it_reads_the_same(parse, saved):
    first, second = parse(saved)
    assert (first.author, first.text, second.author, second.text) == ("Zoé", "Soup, then?", "007", "None")
    assert second.time == datetime(2023, 5, 21, 18, 30, tzinfo=UTC)
    assert [first, second] == parse(CLEAN)


def test_every_column(parse):
    table = (
        "Message ID,Channel ID,Channel,AuthorID,Author,Text,Parent ID,To,Subject,Learn,Created (UTC)\n"
        "0042,C1,kitchen,U1,Ana,0042,41.0,U2; Bo@Example.org,Soup,FALSE,2023-05-20 10:00\n"
    )
    assert parse(table, zone=ZoneInfo("Asia/Tokyo")) == [
        Message(
            id="0042",
            channel="C1",
            channel_name="kitchen",
            author="U1",
            name="Ana",
            text="0042",
            reply_to="41",
            to=("U2", "bo@example.org"),
            subject="Soup",
            learn=False,
            time=datetime(2023, 5, 20, 10, tzinfo=UTC),
        )
    ]


def test_replies_stay_linked_where_there_are_no_channels(parse):
    answer, question = parse("id,reply_to,text\n2,1,yes\n1,NaN,Soup?\n")
    assert (answer.reply_to, question.reply_to) == (question.id, None)


def test_threads_are_conversations_only_if_every_row_has_one(parse):
    assert [each.channel for each in parse("id,thread id,text\n1,a,x\n2,b,y\n")] == ["a", "b"]
    root, reply = parse("id,thread id,text\n1,,x\n2,1,y\n")
    assert (reply.channel, reply.thread) == (root.channel, root.id)


def test_linked_rows_without_a_channel_are_read_only_by_those_written_to(parse):
    assert parse("id,reply to,from,to,text\n1,,ana,bo,x\n")[0].audience == ("ana", "bo")


def test_an_id_that_repeats_loses_no_message(parse):
    assert len({each.key for each in parse("id,channel,text\n1,a,x\n1,a,y\n1,a,y\n1,b,x\n")}) == 4


def test_texts_between_different_people_are_different_conversations(parse):
    out, back, other = parse("from,to,text\nana,bo,x\nbo,ana,y\nana,cy,z\n", public=True)
    assert out.channel == back.channel != other.channel
    assert not out.public


def test_a_help_desks_public_column_opens_nothing(parse):
    assert not parse("ticket id,public,body\n1,true,x\n")[0].public
    assert parse("channel,public,text\n1,true,x\n")[0].public
    assert parse("ticket id,body\n1,x\n", public=True)[0].public


def test_other_names_are_asked_for_and_can_be_given(parse):
    table = "Wer,Was\nAna,Suppe?\n"
    with pytest.raises(
        ImportQuestion, match=r"no column of message text.*Wer, Was.*--column text=NAME"
    ) as asked:
        parse(table)
    assert (asked.value.option, list(asked.value.choices)) == ("columns.text", ["Wer", "Was"])
    (message,) = parse(table, columns={"text": "was", "author": "Wer"})
    assert (message.author, message.text) == ("Ana", "Suppe?")


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (CLEAN, {"columns": {"author": "Who"}}, "no column called 'Who'"),
        (CLEAN, {"columns": {"words": "text"}}, "cannot be read as 'words'"),
        (CLEAN.encode("cp1252"), {}, "not UTF-8.*--encoding"),
        (CLEAN + '2023-05-22,Bo,"never closed\n2023-05-23,Bo,lost\n', {}, "line 4 .* quotation mark"),
        ("date,text\n03/04/2023,x\n", {}, "--date-order"),
        ("date,text\nlast week,x\n", {}, "column 'date'.*line 2"),
        (zipped({"xl/workbook.xml": "<workbook/>"}), {}, "CSV UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(parse, content, options, said):
    with pytest.raises(SaybackError, match=said):
        parse(content, **options)


def test_an_encoding_can_be_named(parse):
    assert parse(CLEAN.encode("cp1252"), encoding="windows-1252") == parse(CLEAN)


def test_quotation_marks_may_be_plain_text_in_tsv(parse):
    assert [each.text for each in parse('user\ttext\na\t"Hi" she said\nb\t"so\n')] == ['"Hi" she said', '"so']


def test_bad_rows_are_counted_and_a_bad_date_costs_only_itself(parse):
    table = "text,date\n,2023-05-20\na,b,2023-05-20\nx,2023-05-20\ny,soon\n"
    empty, wide, _, undated, note = parse(table, Message | Skipped | Note)
    assert empty == Skipped("row without text", "table.csv, line 2")
    assert wide == Skipped("more cells than columns", "table.csv, line 3")
    assert (undated.text, undated.time) == ("y", None)
    assert "could not be read" in note.text


def test_progress_reaches_its_total(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    read(tmp_path, tally := Tally())
    assert tally.done == tally.total > 0


cells = st.text('ab0 ,;\t|"\n=é', min_size=1, max_size=12).map(str.strip).filter(bool)


@given(st.sampled_from(",;\t|"), st.booleans(), st.lists(st.tuples(cells, cells), min_size=1))
def test_any_table_reads_back_with_distinct_ids(tmp_path_factory, separator, quote_all, rows):
    path, text = tmp_path_factory.getbasetemp() / "any-table", io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("Text", "Author"), *rows])
    path.write_bytes(text.getvalue().encode())
    messages = read(path)
    assert [(each.text, each.author) for each in messages] == rows
    assert len({each.id for each in messages}) == len(rows)
