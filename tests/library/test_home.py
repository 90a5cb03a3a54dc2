"""When a home is made, and when it is not."""

import sqlite3
from contextlib import closing

import pytest
from chats import said

from sayback import MissingHome, Sayback, SaybackError


def test_asking_makes_no_home_but_storing_does(tmp_path):
    with Sayback(tmp_path / "new") as asking, Sayback(tmp_path / "new") as storing:
        with pytest.raises(MissingHome, match="new"):
            asking.suggest("thanks a lot!")
        assert list(tmp_path.iterdir()) == []
        storing.add([said("ana", "hello")])
        assert asking.counts().messages == 1


def test_the_default_home_answers_at_first_use(tmp_path, monkeypatch):
    monkeypatch.setattr("sayback.admin.home.user_data_path", lambda *_, **__: tmp_path / "default")
    with Sayback() as sayback:
        assert sayback.suggest("thanks a lot!").suggestions


def test_another_programs_database_is_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as theirs:
        theirs.execute("CREATE TABLE stock (item)")
    before = (tmp_path / "store.sqlite").read_bytes()
    with pytest.raises(SaybackError, match="another program's tables"):
        Sayback(tmp_path)
    assert (tmp_path / "store.sqlite").read_bytes() == before
