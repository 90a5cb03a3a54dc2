"""Writing files so that they are private, and whole or absent, even if the process is killed."""

import errno
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from filelock import FileLock, Timeout

T = TypeVar("T")

# Nobody else names a file like this, so the name is proof enough that it may be removed.
_TEMPORARY = re.compile(r"\.sayback-[0-9a-f]{32}")
_LOCK, _PLACE = ".lock", ".place"


@contextmanager
def replacing(path: Path, *, stage_in: Path | None = None) -> Iterator[Path]:
    """Yield an empty, private file to fill. It becomes `path` in one step, or is removed on failure.

    It lies beside `path`, or else in `stage_in`, which must be on the same disk.
    """
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    staged = (stage_in or path.parent) / _temporary_name()
    try:
        with _blaming(path):
            staged.touch(mode=0o600, exist_ok=False)
        yield staged
        secure(staged)
        patiently(lambda: staged.replace(path))
        flush_folder(path.parent)
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            staged.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as staged:
        staged.write_bytes(content)


def is_temporary(path: Path) -> bool:
    """Whether `replacing` or `scratch` made it."""
    return bool(_TEMPORARY.fullmatch(path.name))


@contextmanager
def scratch(home: Path, *, within: Path | None = None) -> Iterator[Path]:
    """A private folder for passing copies of people's text, in `home` or else `within` another folder.

    `home` keeps a note of it, so that `sweep` finds it if this process is killed.
    """
    with suppress(OSError):  # Another's leftovers must not stop this work. An erasure reports them.
        sweep(home)
    name = _temporary_name()
    note = home / f"{name}{_PLACE}"
    lock = FileLock(note.with_suffix(_LOCK), mode=0o600, thread_local=False)
    lock.acquire()
    try:
        note.touch(mode=0o600)
        place, base = (within or home).resolve(), home.resolve()
        # Relative where it can be, so that a copy of the home sweeps its own.
        note.write_bytes(os.fsencode(place.relative_to(base) if place.is_relative_to(base) else place))
        folder = place / name
        with _blaming(place):
            folder.mkdir(mode=0o700)
        yield folder
    finally:
        with suppress(OSError):  # The note then stays, for the next sweep.
            _remove_scratch(note)
        lock.release()
        with suppress(OSError):
            note.with_suffix(_LOCK).unlink()


@contextmanager
def creating(path: Path, home: Path) -> Iterator[Path]:
    """As `replacing`, for a new file of people's text. What a killed process leaves of it is swept."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    with scratch(home, within=path.parent) as folder, replacing(path, stage_in=folder) as staged:
        yield staged


def sweep(home: Path) -> None:
    """Remove the `scratch` folders of processes that were killed. Those in use stay."""
    for note in home.glob(f".sayback-*{_PLACE}"):
        if is_temporary(note.with_suffix("")) and not is_held(note.with_suffix(_LOCK)):
            with suppress(FileNotFoundError):  # Another process has swept it.
                _remove_scratch(note)
                note.with_suffix(_LOCK).unlink()


def _remove_scratch(note: Path) -> None:
    folder = note.parent / os.fsdecode(note.read_bytes()) / note.stem
    if folder.is_dir():
        shutil.rmtree(folder)
    note.unlink()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the path that the user gave, and not a temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _temporary_name() -> str:
    return f".sayback-{uuid4().hex}"


def is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, mode=0o600, timeout=0.06):  # Long enough to outlast another who is only asking.
            return False
    except Timeout:
        return True


def make_private(path: Path) -> None:
    """Some volumes, such as SMB shares, fix permissions when they are mounted and refuse any change."""
    try:
        path.chmod(0o700 if path.is_dir() else 0o600)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS):
            raise


def secure(file: Path) -> None:
    """Make a file private, and put it on the disk."""
    make_private(file)
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


def flush_folder(folder: Path) -> None:
    """Make its entries outlast a power cut. Windows cannot open a folder, and has no need to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def patiently(action: Callable[[], T]) -> T:
    """While a file is being replaced, Windows refuses to share it and NFS may call it stale."""
    for _ in range(20):
        try:
            return action()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.ESTALE):
                raise
            time.sleep(0.01)
    return action()
