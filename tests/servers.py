"""Real servers, each in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from sayback.apps.server.tokens import home_token

COMMAND = [sys.executable, "-m", "sayback"]
# The admin token of the apps that tests build in their own process.
TOKEN = "the-admin-token-of-the-tests"


@dataclass
class Server:
    process: subprocess.Popen
    client: httpx.Client
    port: int
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(find, *, seconds=300, pause=0.05):
    """The first true value that `find` gives."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(pause)
    return found


def bearing(token=TOKEN):
    return {"Authorization": f"Bearer {token}"}


def environment(**variables):
    """Without the settings of any Sayback that the developer really runs."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("SAYBACK_") or k == "SAYBACK_MODELS"}
    return kept | variables


@contextmanager
def serving(home, *options, logs=None, **variables):
    """Its client sends the admin token."""
    port = free_port()
    log_file = Path(logs or Path(home).parent) / f"server-{port}.log"
    with log_file.open("wb") as log:
        command = [*COMMAND, "serve", "--port", str(port), "--home", home, *options]
        process = subprocess.Popen(command, env=environment(**variables), stdout=log, stderr=log)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client:
            server = Server(process, client, port, log_file)
            eventually(lambda: _is_ready(server), pause=0.2)
            client.headers.update(bearing(variables.get("SAYBACK_ADMIN_TOKEN") or home_token(Path(home))))
            yield server
    finally:
        process.terminate()
        process.wait()


def metric(client, name, **labels):
    """The sum of the samples that have these labels."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    assert samples, f"there is no metric called {name}"
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def _is_ready(server):
    assert server.process.poll() is None, server.log
    try:
        return server.client.get("/readyz").is_success
    except httpx.TransportError:
        return False
