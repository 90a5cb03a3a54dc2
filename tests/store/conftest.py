import pytest
from postgres import postgres, postgres_url  # noqa: F401

from sayback.store import Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "home" / "store.db"


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, path):
    """Each rule has to hold in both databases."""
    return path if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def store(location):
    with Store(location, timeout=60) as store:
        yield store


@pytest.fixture(params=["live", "import"])
def write(request, store):
    """And on both paths."""
    if request.param == "live":
        return lambda *records: store.add(records)
    return lambda *records: store.import_records(iter(records), source="export")
