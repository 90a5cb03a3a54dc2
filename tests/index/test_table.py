"""Postings and tombstones against a scan, across segments and through a mapped file."""

import numpy as np
import pytest

from sayback import arrays
from sayback.index import postings
from sayback.index.numbering import NOBODY, Numbering
from sayback.index.table import Table


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(postings, "_MOST_IN_TAIL", 5)
    monkeypatch.setattr(postings, "_MOST_IN_SEGMENT", 40)


def reloaded(table, folder):
    arrays.save_part(folder, "table", table.to_arrays(), {})
    loaded = Table(2, indexed=[0])
    loaded.restore(arrays.load_part(folder, "table")[0])
    return loaded


@pytest.mark.parametrize("most_bytes_read", [0, 10**9], ids=["mapped", "read"])
def test_rows_are_found_as_a_scan_finds_them(tmp_path, monkeypatch, most_bytes_read):
    monkeypatch.setattr(arrays, "_MOST_BYTES_READ", most_bytes_read)
    draw, table, rows = np.random.default_rng(0), Table(2, indexed=[0]), []
    for step in range(300):
        for key in draw.integers(-3, 9, draw.integers(4)).tolist():
            table.append([key, len(rows)])
            rows.append([key, True])
        key = int(draw.integers(-3, 10))
        having = [at for at, row in enumerate(rows) if row[0] == key]
        assert table.find(0, key).tolist() == [at for at in having if rows[at][1]]
        assert table.find(0, key, 4).tolist() == [at for at in having[-4:] if rows[at][1]]
        if step % 7 == 0 and having:
            table.remove(np.array(having[-1:]))
            rows[having[-1]][1] = False
        if step % 100 == 50:
            (tmp_path / str(step)).mkdir()
            table = reloaded(table, tmp_path / str(step))
    table.keep(np.flatnonzero(table.alive.values))
    assert table[1].tolist() == [at for at, row in enumerate(rows) if row[1]]
    assert table[1][table.find(0, 2)].tolist() == [at for at, row in enumerate(rows) if row == [2, True]]


def test_a_mapped_table_grows_without_changing_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "_MOST_BYTES_READ", 0)
    table = Table(2, indexed=[0])
    table.append([1, 2])
    loaded = reloaded(table, tmp_path)
    saved = (tmp_path / "table.safetensors").read_bytes()
    loaded.append([1, 3])
    assert loaded[1].tolist() == [2, 3]
    assert (tmp_path / "table.safetensors").read_bytes() == saved


def test_compacting_a_numbering_keeps_only_what_is_used():
    numbering = Numbering(["gone", "b", "also gone", "a"])
    one, other = np.array([3, NOBODY]), np.array([1, 3])
    numbering.compact(one, other)
    assert (numbering.values, one.tolist(), other.tolist()) == (["b", "a"], [1, NOBODY], [0, 1])
