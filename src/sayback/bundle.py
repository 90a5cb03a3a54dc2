"""Keeps trained models in numbered folders, and switches between them in one step."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress

FORMAT = 1
_RETRAIN = "Your messages are safe: run `sayback train` to build the models again."


@dataclass(frozen=True, slots=True)
class Bundle:
    """A finished, immutable set of models that has read the log up to `position`."""

    folder: Path
    position: int


class Bundles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pointer = folder / "current"

    def current_name(self) -> str | None:
        """Cheap enough to ask before every answer."""
        try:
            return self._pointer.read_text(encoding="utf-8")
        except FileNotFoundError:
            return None

    def open(self, name: str) -> Bundle:
        folder = self._folder / name
        try:
            manifest = json.loads((folder / "manifest.json").read_bytes())
            if manifest["format"] != FORMAT:
                raise SaybackError(
                    f"The models in {folder} have format {manifest['format']}, "
                    f"and this version reads format {FORMAT}. {_RETRAIN}"
                )
            for file, checksum in manifest["files"].items():
                if _checksum(folder / file) != checksum:
                    raise ValueError(f"{file} has changed")
            return Bundle(folder, manifest["position"])
        except (OSError, ValueError, KeyError) as error:
            raise SaybackError(f"The models in {folder} are damaged ({error}). {_RETRAIN}") from error

    @contextmanager
    def locked(self, progress: Progress = SILENT) -> Iterator[None]:
        """One writer at a time. The system frees the lock if its holder is killed."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(self._folder / "lock", mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress.note("Waiting for another training run in this home to finish.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def writing(self, position: int) -> Iterator[Path]:
        """Yield a folder to fill, then switch to it. Until then readers see the previous bundle."""
        previous = self.current_name()
        # The log position keeps names unique even after `clear`, which follows a logged erasure.
        number = 1 + max((int(f.name.split("-")[0]) for f in self._folder.glob("[0-9]*-*")), default=0)
        folder = self._folder / f"{number}-{position}"
        folder.mkdir(mode=0o700)
        try:
            yield folder
            files = {file.name: _checksum(file) for file in sorted(folder.iterdir())}
            manifest = {"format": FORMAT, "position": position, "files": files}
            (folder / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
            staged = self._pointer.with_suffix(".new")
            staged.write_text(folder.name, encoding="utf-8")
            for file in [*folder.iterdir(), staged]:
                _secure(file)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        staged.replace(self._pointer)
        self._remove_all_but(folder.name, previous)  # A server may still be loading the previous one.

    def clear(self) -> None:
        self._pointer.unlink(missing_ok=True)
        self._remove_all_but()

    def _remove_all_but(self, *kept: str | None) -> None:
        for folder in self._folder.iterdir():
            if folder.is_dir() and folder.name not in kept:
                shutil.rmtree(folder)


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


def _secure(file: Path) -> None:
    file.chmod(0o600)
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
