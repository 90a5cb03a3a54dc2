import logging

import pytest
from mock_slack import APP_TOKEN, BOT_TOKEN, MockSlack
from slack_office import Office, furnish

from sayback.apps.slack import api
from sayback.apps.slack.manifest import manifest


@pytest.fixture(autouse=True)
def slack(monkeypatch):
    """Every client is pointed at the mock, also one that is set up from the environment."""
    mock = MockSlack(manifest(private=True)["oauth_config"]["scopes"]["bot"])
    furnish(mock)
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SLACK_API_URL", f"{mock.url}/api")
    monkeypatch.setenv("SLACK_BOT_TOKEN", BOT_TOKEN)
    monkeypatch.setenv("SLACK_APP_TOKEN", APP_TOKEN)
    monkeypatch.setattr(api, "RETRY_PAUSES", [0.01] * len(api.RETRY_PAUSES))
    yield mock
    mock.stop()
    assert not mock.faults


@pytest.fixture
def failures(caplog):
    """Takes the errors that the app has logged. A test fails if it leaves any."""
    found = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: found.append(record.getMessage())
    logging.getLogger("sayback").addHandler(handler)

    def take():
        taken, found[:] = "\n".join(found), []
        return taken

    yield take
    logging.getLogger("sayback").removeHandler(handler)
    assert not take()


@pytest.fixture
def closed(slack, sayback, failures):
    """The workspace before the app is started."""
    sayback.configure(lite=True)
    office = Office(slack, sayback)
    yield office
    office.stop()


@pytest.fixture
def office(closed):
    return closed.start()
