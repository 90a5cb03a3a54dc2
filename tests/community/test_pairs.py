from chats import said

from sayback.community.pairs import CONTEXT_TURNS, exchanges


def parents(*messages):
    return [exchange.parent and exchange.parent.text for exchange in exchanges(messages)]


def test_in_a_room_people_answer_the_turn_before_if_they_are_quick():
    turns = [said("a", "one", 0), said("b", "two", 1), said("b", "three", 2), said("c", "four", 90)]
    assert parents(*turns) == [None, "one", None, None]


def test_two_people_alone_may_answer_hours_later():
    assert parents(said("a", "one", 0, "dm"), said("b", "two", 300, "dm")) == [None, "one"]


def test_a_stated_parent_wins_and_a_missing_one_is_not_guessed():
    first = said("a", "one", 0)
    turns = [
        first,
        said("b", "two", 1),
        said("c", "x", 2, reply_to=first.id),
        said("d", "y", 3, reply_to="?"),
    ]
    assert parents(*turns)[2:] == ["one", None]


def test_a_mention_reaches_back_to_that_person_once():
    turns = [
        said("a", "one", 0),
        said("b", "two", 1),
        said("c", "x", 40, to=["a"]),
        said("c", "y", 41, to=["a"]),
    ]
    assert parents(*turns)[2:] == ["one", None]


def test_threads_are_apart_from_the_room_and_have_no_time_limit():
    root = said("a", "root", 0)
    turns = [
        root,
        said("b", "room", 1),
        said("c", "first", 5000, thread=root.id),
        said("a", "second", 9000, thread=root.id),
    ]
    assert parents(*turns)[2:] == ["root", "first"]


def test_the_context_is_the_last_few_turns_ending_with_the_parent():
    turns = [said(f"p{n}", str(n), n) for n in range(9)]
    last = list(exchanges(turns))[-1]
    assert last.context == tuple(turns[-1 - CONTEXT_TURNS : -1])


def test_parents_that_name_each_other_end():
    a, b = said("a", "one", 0, id="a", reply_to="b"), said("b", "two", 1, id="b", reply_to="a")
    assert parents(a, b, said("c", "three", 2, reply_to="b")) == [None, "one", "two"]
