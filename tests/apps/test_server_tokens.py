"""The home's own token, and the links that sign the page in."""

import re
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from zipfile import ZipFile

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from servers import bearing
from typer.testing import CliRunner

from sayback import SaybackError
from sayback.apps import cli
from sayback.apps.server import ServerOptions, create_app
from sayback.apps.server.sign_in import SHORT_LIFE, sign_in_link
from sayback.apps.server.tokens import TOKEN_FILE, home_token

GIVEN = "a-token-from-the-operator"
OPEN_TO_ALL = {"/", "/static/{name}", "/healthz", "/readyz", "/metrics"}


def client_of(library, **options):
    return TestClient(create_app(library, ServerOptions(**options)), base_url="http://localhost")


def code_of(token, life=SHORT_LIFE):
    return sign_in_link("http://localhost", token, life).partition("#sign-in=")[2]


def test_a_default_server_lets_nobody_in_without_the_homes_token(sayback):
    client = client_of(sayback)
    routes = [
        (method, each.path_format)
        for each in iter_route_contexts(client.app.routes)
        for method in each.methods
    ]
    guarded = [(method, path) for method, path in routes if path not in {*OPEN_TO_ALL, "/openapi.json"}]
    assert {("POST", "/v1/export"), ("POST", "/page/conversation"), ("POST", "/page/import")} < set(guarded)
    for method, path in guarded:
        for headers in ({}, {"Authorization": "Bearer"}, bearing(code_of(home_token(sayback.home)))):
            assert client.request(method, path, headers=headers).status_code == 401, path
    assert client.get("/v1/status", headers=bearing(home_token(sayback.home))).status_code == 200


@pytest.mark.parametrize("level", ["ask_tokens", "admin_tokens"])
def test_the_homes_token_is_not_accepted_once_the_operator_sets_one(sayback, level):
    client, token = client_of(sayback, **{level: (GIVEN,)}), home_token(sayback.home)
    assert client.get("/v1/status", headers=bearing(token)).status_code == 401
    assert client.post("/sign-in", headers={"Sayback-Sign-In": code_of(token)}).status_code == 401


def test_servers_that_start_together_agree_on_a_token_that_other_homes_lack(tmp_path):
    start, tokens = Barrier(8), set()
    for number in range(20):
        (home := tmp_path / str(number)).mkdir()
        with ThreadPoolExecutor(8) as pool:
            [token] = set(pool.map(lambda each: (start.wait(), home_token(each))[1], [home] * 8))
        assert token == home_token(home)
        tokens.add(token)
    assert len(tokens) == 20


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_token_even_in_a_careless_copy(tmp_path):
    token, file = home_token(tmp_path), tmp_path / TOKEN_FILE
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.chmod(0o644)
    assert (home_token(tmp_path), stat.S_IMODE(file.stat().st_mode)) == (token, 0o600)


def test_a_file_left_empty_by_a_crash_is_filled_but_no_other_is_trusted_or_changed(tmp_path):
    file = tmp_path / TOKEN_FILE
    file.touch()
    token = home_token(tmp_path)
    for content in (token[:20], "\n", "somebody's own notes\n"):
        file.write_text(content)
        with pytest.raises(SaybackError, match=TOKEN_FILE):
            home_token(tmp_path)
        assert file.read_text() == content


def test_the_token_is_not_in_a_backup(sayback, tmp_path):
    token = home_token(sayback.home).encode()
    sayback.backup(tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as backup:
        assert backup.namelist() and not any(token in backup.read(name) for name in backup.namelist())


def test_a_link_gives_the_token_only_while_it_is_fresh_and_unchanged(sayback):
    client, token = client_of(sayback), home_token(sayback.home)

    def follow(code):
        return client.post("/sign-in", headers={b"Sayback-Sign-In": code.encode()})

    assert token not in code_of(token) and follow(code_of(token)).json() == {"token": token}
    expired = code_of(token, timedelta(seconds=-1))
    for code in (expired, re.sub(r"^\d+", "9" * 10, expired), code_of(GIVEN), token, "", "-", "é-é"):
        assert follow(code).status_code == 401, code


def test_the_command_prints_the_token_that_a_server_would_accept(sayback):
    def show(**variables):
        return CliRunner().invoke(cli.app, ["token", "show", "--home", str(sayback.home)], env=variables)

    assert show().stdout == f"{home_token(sayback.home)}\n"
    assert show(SAYBACK_ADMIN_TOKEN=GIVEN).stdout == f"{GIVEN}\n"
    assert "SAYBACK_ADMIN_TOKEN" in str(show(SAYBACK_ASK_TOKEN=GIVEN).exception)
