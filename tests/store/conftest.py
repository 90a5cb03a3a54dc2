import pytest

from sayback.store import Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "home" / "store.db"


@pytest.fixture
def store(path):
    with Store(path, timeout=60) as store:
        yield store


@pytest.fixture(params=["live", "import"])
def write(request, store):
    """Each rule has to hold on both paths."""
    if request.param == "live":
        return lambda *records: store.add(records)
    return lambda *records: store.import_records(iter(records), source="export")
