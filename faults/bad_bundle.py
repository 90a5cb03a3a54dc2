"""The current bundle is truncated, or comes from a newer release."""

import json
import shutil

from servers import eventually, metric, serving

from faults.rig import check, suggestions
from sayback.engine.bundle import Bundles


def _truncate(folder):
    largest = max(folder.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:1_000])


def _make_newer(folder):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format": 99}), encoding="utf-8")


def run(rig):
    _survive(rig.home("truncated"), _truncate, "is cut short")
    _survive(rig.home("newer"), _make_newer, "have format 99")


def _survive(home, spoil, cause):
    models = home.folder / "models"
    bundles = Bundles(models)
    good = bundles.current_name()
    bad = f"9-{bundles.current_position()}"
    with serving(home.folder) as server:
        expected = suggestions(server.client)
        spoil(shutil.copytree(models / good, models / bad))
        bundles.switch(bad)
        eventually(lambda: metric(server.client, "sayback_bundle_refused"))
        line = eventually(lambda: [line for line in server.log.splitlines() if "ERROR" in line])[0]
        check(cause in line, f"a running server logs the cause: {line}")
        check(suggestions(server.client) == expected, "it answers from the previous models")
    with serving(home.folder) as server:
        check(cause in server.log, "a server that starts now logs the cause too", server.log)
        check(suggestions(server.client) == expected, "it answers from the previous models")
        status, output, _ = home.attempt("status")
        check(status == 1 and cause in output, "`sayback status` fails, with the cause", output)
        home.run("rollback")
        eventually(lambda: not metric(server.client, "sayback_bundle_refused"))
        check(home.status()["models"] == good, "`sayback rollback` clears the fault")
