"""kill -9 during an import, a training and serving."""

import json
import time

from servers import eventually, serving

from faults.load import Load
from faults.rig import check, suggestions
from sayback.engine.bundle import Bundles, is_held

IMPORTED = 20_000


def run(rig):
    _importing(rig, rig.home("killed-import"))
    _training(rig.home("killed-training"))
    _serving(rig.home("killed-server"))


def _kill_when(process, is_time):
    eventually(lambda: process.poll() is not None or is_time(), pause=0.001)
    process.kill()
    _, errors = process.communicate()
    check(process.returncode == -9, f"`sayback {process.args[3]}` was killed before it had finished", errors)


def _importing(rig, home):
    export, before = rig.export("killed", IMPORTED), home.ids()
    journal = home.folder / "store.sqlite-wal"
    # The journal grows only in the last step, when the import is written to the store itself.
    _kill_when(home.start("import", export), lambda: journal.exists() and journal.stat().st_size > 2**20)
    found = home.ids()
    check(before <= found and len(found - before) in (0, IMPORTED), "the import left all or nothing")
    home.run("import", export)
    check(len(home.ids() - before) == IMPORTED, f"importing again gave all {IMPORTED:,} messages, once each")


def _training(home):
    models = home.folder / "models"
    bundles, folders = Bundles(models), set(models.glob("*-*"))
    first = bundles.current_name()
    with serving(home.folder) as server:
        expected = suggestions(server.client)
        _kill_when(home.start("train"), lambda: {file.parent for file in models.glob("*-*/*")} - folders)
        check(bundles.current_name() == first, "the half-written models were not switched to")
        check(suggestions(server.client) == expected, "the server answers as before")
        check(home.status()["faults"] == [] and not bundles.is_locked(), "no fault or lock is left")
        home.run("train")
        kept = [folder.name for folder in models.glob("*-*")]
        check(sorted(kept) == [first, bundles.current_name()], "the next training cleared the remains", kept)


def _serving(home):
    with serving(home.folder) as server, Load(server, mix={"messages": 1}, pause=0) as load:
        eventually(lambda: len(load.acknowledged) > 200)
        server.process.kill()
    lost = load.acknowledged - home.ids()
    check(not lost, f"a killed server lost none of {len(load.acknowledged)} acknowledged messages", lost)

    with serving(home.folder) as server:
        check(suggestions(server.client), "it starts again, and answers")
        server.client.post("/v1/forget", json={"user": "tess"}).raise_for_status()
        eventually(Bundles(home.folder / "models").is_locked, pause=0.3)
        server.process.kill()
        time.sleep(3)
    models = home.folder / "models"
    check(not (is_held(models / "lock") or is_held(models / "job.lock")), "its rebuild died with it")
    status = home.status()
    check(
        status["rebuild_due"] and "interrupted" in status["job"]["error"],
        "status says so",
        json.dumps(status),
    )
    check(not load.acknowledged & home.ids(), "the acknowledged erasure is in force")
    home.run("upkeep")
    files = [file for file in home.folder.rglob("*") if file.is_file()]
    holding = [file for file in files if b"nothing much to report" in file.read_bytes()]
    check(not holding, "after `sayback upkeep`, no file holds the erased text", holding)
