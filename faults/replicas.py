"""Two replicas on one PostgreSQL behind nginx: one is killed, and new models are published, under load."""

import shutil
import statistics
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from itertools import product

import httpx
from postgres import Server
from servers import eventually, free_port, metric, serving

from faults.load import Load
from faults.rig import Failure, check, message

SECONDS = 60
# Storing a message twice changes nothing, so the proxy may try any request again.
_NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    upstream sayback {{ server 127.0.0.1:{0}; server 127.0.0.1:{1}; keepalive 16; }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://sayback;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_set_header Host $http_host;
            proxy_next_upstream error timeout non_idempotent;
        }}
    }}
}}
"""


@contextmanager
def _proxy(folder, ports):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        raise Failure("nginx is not installed")
    folder.mkdir()
    port = free_port()
    (folder / "nginx.conf").write_text(_NGINX.format(*ports, port=port), encoding="utf-8")
    process = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
    try:
        eventually((folder / "nginx.pid").exists, seconds=30)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def run(rig):
    with Server(durable=True) as postgres:
        home = rig.home_on_postgres("replicated", postgres.create_database())
        with (
            serving(home.folder, **home.variables) as first,
            serving(home.folder, **home.variables) as second,
            _proxy(rig.folder / "nginx", [first.port, second.port]) as url,
            Load(first, proxy=url) as load,
        ):
            start = time.monotonic()
            eventually(lambda: len(load.outcomes) > 100)
            delays = _delays(first.client, second.client, "zorb") + _delays(
                second.client, first.client, "quux"
            )
            claim = (
                f"each of {len(delays)} messages shaped the other replica's answer within {max(delays):.2f} s"
            )
            check(max(delays) < 1, claim)

            time.sleep(max(start + SECONDS / 3 - time.monotonic(), 0))
            training = home.start("train")
            time.sleep(max(start + SECONDS / 2 - time.monotonic(), 0))
            shares = [
                int(metric(each.client, "sayback_requests_total", status="200")) for each in (first, second)
            ]
            first.process.kill()
            check(min(shares) > max(shares) / 2, f"one was killed when they had answered {shares} requests")
            _, errors = training.communicate()
            check(training.returncode == 0, "new models were trained meanwhile", errors)
            eventually(lambda: "Switched to the models" in second.log)
            check(home.status()["models"] in second.log, "the other replica took them up", second.log)
            time.sleep(max(start + SECONDS - time.monotonic(), 10))
        seconds = [each.seconds for each in load.outcomes]
        print(
            f"      {dict(Counter(each.kind for each in load.outcomes))} in {time.monotonic() - start:.0f} s"
        )
        print(
            f"      median {1_000 * statistics.median(seconds):.0f} ms, slowest {1_000 * max(seconds):.0f} ms"
        )
        check(not load.failures, f"none of {len(seconds):,} requests failed", load.failures[:3])
        lost = load.acknowledged - home.ids()
        check(not lost, f"none of {len(load.acknowledged)} acknowledged messages was lost", lost)


def _delays(writer: httpx.Client, reader: httpx.Client, stem):
    """From sending a new word to one replica, until the other completes it."""
    delays = []
    for word in (f"{stem}{a}{b}latt" for a, b in product("aeiou", "mn")):

        def is_offered(word=word):
            return word in reader.post("/v1/complete", json={"text": f"so {word[:-3]}", "user": "tess"}).text

        if is_offered():
            raise Failure(f"{word} was offered before it had been sent")
        sent = time.monotonic()
        writer.post("/v1/messages", json={"messages": [message(word, f"so {word}")]}).raise_for_status()
        eventually(is_offered, seconds=10, pause=0.01)
        delays.append(time.monotonic() - sent)
    return delays
