"""A home on a small tmpfs, which fills up.

Where one cannot be mounted, a limit on the size of files stands in for it.
"""

import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

from servers import serving

from faults.rig import Failure, Home, check, message, suggestions

_SPARE = 300_000


class SmallDisk:
    """When it is full, it has room for only a few more writes."""

    def __init__(self, folder):
        self._ballast = folder / "ballast"
        self.options = {}

    def fill(self, server):
        with suppress(OSError), self._ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**16))
        with self._ballast.open("rb+") as file:
            file.truncate(self._ballast.stat().st_size - _SPARE)

    def free(self, server):
        self._ballast.unlink()


class SizeLimit:
    def __init__(self):
        self.options = {"preexec_fn": lambda: self._limit(0, _SPARE)}

    def fill(self, server):
        self._limit(server.process.pid, _SPARE)

    def free(self, server):
        self._limit(server.process.pid, resource.RLIM_INFINITY)

    def _limit(self, process, size):
        resource.prlimit(process, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@contextmanager
def _disk(folder):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        print("  A tmpfs cannot be mounted, so this uses a limit on file size.")
        yield SizeLimit()
        return
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", folder], check=True)


def run(rig):
    with _disk(rig.folder / "small") as disk:
        home = Home(shutil.move(rig.home("full").folder, rig.folder / "small" / "home"))
        before, models = home.ids(), home.status()["models"]
        with serving(home.folder, logs=rig.folder) as server:
            expected = suggestions(server.client)
            disk.fill(server)
            for command in (
                ["train"],
                ["import", rig.export("full", 5_000)],
                ["backup", home.folder / "b.zip"],
            ):
                status, _, errors = home.attempt(*command, **disk.options)
                last = errors.splitlines()[-1] if errors else ""
                is_explained = status == 1 and "Traceback" not in errors and _names_the_cause(last)
                check(is_explained, f"`sayback {command[0]}` fails with its cause: {last}", errors)
            check(suggestions(server.client) == expected, "the server answers as before")

            acknowledged, refusal = _post_until_refused(server.client)
            is_explained = refusal.status_code == 503 and _names_the_cause(refusal.text)
            check(is_explained, f"a write is refused with its cause: {refusal.text}", server.log)
            check(_names_the_cause(server.log), "the server's log has the cause too", server.log)
            check(suggestions(server.client), "the server still suggests")

            disk.free(server)
            again = server.client.post("/v1/messages", json={"messages": [message("after")]})
            check(again.is_success, "with space freed, it stores again without a restart", again.text)
        stored = home.ids() - before
        claim = f"the store holds the {len(acknowledged) + 1} acknowledged messages, and no others"
        check(stored == acknowledged | {"after"}, claim, stored ^ acknowledged)
        status = home.status()
        check((status["models"], status["faults"]) == (models, []), "the previous models are whole", status)


def _post_until_refused(client):
    acknowledged = set()
    for n in range(2_000):
        response = client.post("/v1/messages", json={"messages": [message(f"m{n}", "a few words " * 200)]})
        if not response.is_success:
            return acknowledged, response
        acknowledged.add(f"m{n}")
    raise Failure("the disk never filled")


def _names_the_cause(text):
    return any(words in text for words in ("is full", "No space left", "File too large"))
