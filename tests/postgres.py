"""A real, throw-away PostgreSQL server on loopback.

Import the fixtures into a conftest: `from postgres import postgres, postgres_url`. Scripts use `Server`.
"""

import copy
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

USER = "sayback"


def find_binaries():
    """The folder of the newest installed server, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda each: float(each.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).parent if found else None


def _free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as probe:
        return probe.getsockname()[1]


class Server:
    """`with Server() as server`. Only one that is `durable` keeps its promises through a power cut."""

    def __init__(self, *, durable=False):
        self._binaries, self._durable = find_binaries(), durable
        # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
        self._account = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
        self._root = Path(tempfile.mkdtemp(prefix="sayback-postgres-"))
        self.folder = self._root / "data"
        self.password = secrets.token_hex(8)
        self.port = _free_port()
        (self._root / "password").write_text(self.password, encoding="utf-8")
        if self._account:
            for path in self._root, self._root / "password":
                shutil.chown(path, self._account)
        self._run(
            "initdb", "-N", "-E", "UTF8", "--locale=C", "-U", USER, "-A", "password", "--pwfile=password"
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._root)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c shared_buffers=32MB"
        options += (
            " -c max_prepared_transactions=1 -c hot_standby_feedback=on -c wal_receiver_status_interval=1"
        )
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options + ("" if self._durable else " -F"))

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    @contextmanager
    def standby(self, slot):
        """A running copy that follows this server through a replication slot."""
        standby = copy.copy(self)
        standby.folder, standby.port = self._root / slot, _free_port()
        standby._run("pg_basebackup", "-d", self.url(), "-R", "-N", "-c", "fast", "--create-slot", "-S", slot)
        try:
            standby.start()
            yield standby
        finally:
            if (standby.folder / "postmaster.pid").exists():
                standby.stop("immediate")

    def url(self, database="postgres"):
        return f"postgresql://{USER}:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """Returns the URL of a new, empty database."""
        name = f"test_{secrets.token_hex(6)}"
        execute(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", self.folder, *arguments]
        done = subprocess.run(command, user=self._account, cwd=self._root, capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr.decode(errors='replace')}")


def execute(url, sql):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def postgres():
    if find_binaries() is None:
        if os.environ.get("CI_REQUIRE_SERVERS") == "1":
            pytest.fail("PostgreSQL is not installed, and CI_REQUIRE_SERVERS=1 forbids skipping")
        pytest.skip("PostgreSQL is not installed")
    with Server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    url = postgres.create_database()
    yield url
    execute(postgres.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
