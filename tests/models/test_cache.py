import numpy as np
import pytest

from sayback.models import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *names, **options: tmp_path / "cache")
    return tmp_path / "cache"


def fetch(key, value):
    return cache.cached_arrays("toy", key, lambda: {"value": np.array([value])})["value"].item()


def test_fits_once_for_each_key(folder):
    assert [fetch("a", 1), fetch("a", 2), fetch("b", 3)] == [1, 1, 3]
    assert len(list(folder.iterdir())) == 2


def test_replaces_a_damaged_file(folder):
    fetch("a", 1)
    next(folder.iterdir()).write_bytes(b"cut short")
    assert [fetch("a", 2), fetch("a", 3)] == [2, 2]


def test_works_without_a_writable_folder(folder):
    folder.touch()
    assert [fetch("a", 1), fetch("a", 2)] == [1, 2]
