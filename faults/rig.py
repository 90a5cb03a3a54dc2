"""Homes, commands and checks that the scripts share."""

import json
import shutil
import subprocess
from functools import cached_property

from chats import SAMPLE
from servers import COMMAND, environment

QUESTION = {"messages": [{"author": "priya", "text": "can you review my PR today?"}], "user": "omar"}


class Failure(Exception):
    pass


def check(is_true, claim, evidence=""):
    if not is_true:
        raise Failure(f"{claim}\n{evidence}")
    print(f"  ok  {claim}", flush=True)


class Home:
    def __init__(self, folder, **variables):
        self.folder, self.variables = folder, variables

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*COMMAND, *arguments, "--home", self.folder],
            env=environment(**self.variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )

    def attempt(self, *arguments, **options):
        """The exit status, the output and the errors."""
        process = self.start(*arguments, **options)
        output, errors = process.communicate()
        return process.returncode, output, errors

    def run(self, *arguments):
        status, output, errors = self.attempt(*arguments)
        if status:
            raise Failure(f"`sayback {arguments[0]}` failed\n{errors}")
        return output

    def status(self):
        return json.loads(self.attempt("status", "--json")[1])

    def ids(self):
        return {json.loads(line)["id"] for line in self.run("export").split("\n")[:-1]}


class Rig:
    def __init__(self, folder):
        self.folder = folder

    def home(self, name):
        """A home that is trained on the sample community."""
        return Home(shutil.copytree(self._trained.folder, self.folder / name))

    def home_on_postgres(self, name, url, **variables):
        """The same, moved by a backup and a restore."""
        backup, home = (
            self.folder / f"{name}.zip",
            Home(self.folder / name, SAYBACK_DATABASE_URL=url, **variables),
        )
        self._trained.run("backup", backup)
        home.run("restore", backup)
        return home

    def export(self, name, count):
        path = self.folder / f"{name}.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for n in range(count):
                print(json.dumps(message(f"{name}-{n}", f"filler number {n} of a long history")), file=file)
        return path

    @cached_property
    def _trained(self):
        home = Home(self.folder / "trained")
        home.run("settings", "lite=true")
        home.run("import", SAMPLE)
        home.run("train")
        return home


def message(id_, text="nothing much to report", **more):
    return {"id": id_, "channel": "faults", "author": "tess", "text": text, "public": True, **more}


def suggestions(client):
    """Their scores differ from one set of models to another."""
    return (
        client.post("/v1/suggest", json=QUESTION | {"always": True}).raise_for_status().json()["suggestions"]
    )
