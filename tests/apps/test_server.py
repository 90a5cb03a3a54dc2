"""Through a real server, in a process of its own."""

import socket
import subprocess
import sys
import time

import httpx
import pytest
from chats import SAMPLE

from sayback import Sayback


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def client(home):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "sayback", "serve", "--port", str(port), "--home", home])
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
            for _ in range(1_500):
                try:
                    client.get("/readyz").raise_for_status()
                    break
                except httpx.ConnectError:
                    assert server.poll() is None
                    time.sleep(0.2)
            yield client
    finally:
        server.terminate()
        server.wait()


def suggest(client, text, **more):
    return client.post("/v1/suggest", json={"messages": [{"author": "ben", "text": text}], **more}).json()


def test_it_answers_strangers_on_an_empty_home(client):
    answer = suggest(client, "thanks!", user="never seen", channel=None, location=["FR", "Paris"])
    assert answer.keys() >= {"suggestions", "reactions", "show", "trigger", "confidence"}
    assert [each.keys() for each in answer["suggestions"]] == 3 * [{"text", "kind", "intent", "score"}]
    assert client.get("/healthz").status_code == 200
    assert "/v1/suggest" in client.get("/openapi.json").json()["paths"]


def test_messages_and_channels_shape_the_next_answer(client):
    messages = [
        {"id": n, "channel": "dm", "author": author, "text": text, "to": None, "mood": "ignored"}
        for n, (author, text) in enumerate(3 * [("ben", "home soon?"), ("ana", "flying like a heron")])
    ]
    assert client.post("/v1/messages", json={"messages": messages}).json()["added"] == 6
    assert client.post("/v1/messages", json={"messages": messages}).json()["added"] == 0
    assert "heron" in str(suggest(client, "home soon?", user="ana", channel="dm"))
    client.post("/v1/channels", json={"channel": "dm", "members": ["ben"]}).raise_for_status()
    assert "heron" not in str(suggest(client, "home soon?", user="ana", channel="dm", always=True))


def test_feedback_and_interactions_are_stored(client):
    client.post("/v1/feedback", json={"user": "a", "shown": [{"text": "OK.", "intent": "ok"}], "tapped": 0})
    assert client.get("/v1/feedback").json()["by_intent"]["ok"]["rate"] == 1
    view = {"kind": "profile_view", "user": "a", "target": "b"}
    assert client.post("/v1/interactions", json={"interactions": [view]}).json()["interactions"] == 1


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("suggest", {"messages": []}),
        ("suggest", {"messages": [{"text": "x" * 200_001}]}),
        ("messages", {"messages": [{"id": "1", "text": "private words"}]}),
        ("feedback", {"shown": [{"text": "private words"}], "tapped": 4}),
    ],
)
def test_bad_requests_are_refused_without_being_echoed(client, path, body):
    response = client.post(f"/v1/{path}", json=body)
    assert response.status_code == 422 and "private words" not in response.text


def test_web_pages_cannot_use_it(client):
    assert client.get("/healthz", headers={"Host": "example.org"}).status_code == 400
    form = client.post("/v1/channels", content='{"channel": "c"}', headers={"Content-Type": "text/plain"})
    assert form.status_code >= 400


def test_it_takes_up_a_new_bundle_and_keeps_it_if_the_next_is_damaged(client, home):
    def answer():
        return suggest(client, "can you review my PR today?", user="omar")

    with Sayback(home) as sayback:
        sayback.import_(SAMPLE)
        untrained = answer()
        sayback.train()
        expected = sayback.suggest("can you review my PR today?", user="omar").suggestions[0].text
    for _ in range(100):  # Requests do not wait for a bundle that is being loaded.
        if (trained := answer()) != untrained:
            break
        time.sleep(0.1)
    assert trained != untrained and trained["suggestions"][0]["text"] == expected
    (home / "models" / "current").write_text("9-9")
    assert answer() == trained


def test_completion_follows_the_messages(client):
    def complete(text):
        return client.post("/v1/complete", json={"text": text, "user": "ana", "to": None, "messages": None})

    assert complete("please let me ").json()["words"][0]["text"] == "know"
    message = {"id": "w", "channel": "open", "author": "ana", "text": "so zorblatt", "public": True}
    client.post("/v1/messages", json={"messages": [message]})
    assert complete("so zorb").json()["words"][0]["text"] == "zorblatt"
    assert complete("x" * 200_001).status_code == 422
