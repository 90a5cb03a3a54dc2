"""Presents a file, a folder or a zip as one list of files, which are read in place."""

import bz2
import gzip
import io
import lzma
import sys
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from sayback.errors import SaybackError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENCRYPTED = 0x1
_ZIP_UTF8_NAMES = 0x800
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_READ_ERRORS = (
    OSError,
    EOFError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    UnicodeDecodeError,
)


class Unreadable(SaybackError):
    """A file's bytes cannot be had. A reader that can do without the file may carry on."""


@dataclass(frozen=True, slots=True)
class File:
    # Its place inside the export, in composed Unicode form (NFC).
    path: PurePosixPath
    # How to name it in an error.
    label: str
    size: int
    open_raw: Callable[[], IO[bytes]]

    @contextmanager
    def open(self, advance: Callable[[int], None] = lambda done: None) -> Iterator[IO[bytes]]:
        """The decompressed content. `advance` hears of each part of `size` as it is read."""
        with _reading(self.label), self.open_raw() as raw:
            stream = io.BufferedReader(_Counted(raw, advance), buffer_size=2**16)
            head = stream.peek()
            decompress = next((how for magic, how in _DECOMPRESSORS.items() if head.startswith(magic)), None)
            with decompress(stream) if decompress else stream as content:
                yield content

    def read(self) -> bytes:
        """The bytes as they are stored, and never more than `size` of them."""
        with _reading(self.label), self.open_raw() as raw:
            return raw.read(self.size)


class _Counted(io.RawIOBase):
    def __init__(self, raw: IO[bytes], advance: Callable[[int], None]) -> None:
        self._raw = raw
        self._advance = advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._raw.read(len(buffer))
        buffer[: len(part)] = part
        self._advance(len(part))
        return len(part)


@contextmanager
def open_files(path: Path) -> Iterator[list[File]]:
    """The files at `path` in order of name, without those that an operating system adds."""
    with _reading(str(path)):
        archive = zipfile.ZipFile(path) if _is_zip(path) else None
        files = _in_zip(archive, path) if archive else _on_disk(path)
    try:
        yield sorted(files, key=lambda file: file.path.parts)
    finally:
        if archive:
            archive.close()


def _is_zip(path: Path) -> bool:
    if not path.exists():
        raise SaybackError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return False
    if not path.is_file():
        raise SaybackError(f"{path} is a pipe or a device. Save the export to a file and import that.")
    with path.open("rb") as stream:
        return stream.read(4) in _ZIP_MAGIC


def _on_disk(path: Path) -> list[File]:
    if path.is_dir():
        places = {each: _place(each.relative_to(path).as_posix()) for each in path.rglob("*")}
        places = {each: place for each, place in places.items() if not _is_litter(place) and each.is_file()}
    else:
        places = {path: _place(path.name)}
    return [
        File(place, str(each), each.stat().st_size, partial(_open_bytes, each))
        for each, place in places.items()
    ]


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_zip(archive: zipfile.ZipFile, path: Path) -> list[File]:
    files = []
    for member in archive.infolist():
        if member.flag_bits & _ZIP_ENCRYPTED:
            raise SaybackError(f"{path} is protected by a password. Unpack it and import the folder.")
        name = _name_in_zip(member)
        place = _place(name)
        if not name.endswith("/") and not _is_litter(place):
            files.append(File(place, f"{place} in {path}", member.file_size, partial(archive.open, member)))
    if files and all(file.path.suffix.lower() == ".zip" for file in files):
        raise SaybackError(f"{path} holds another zip. Unpack it and import the zip inside.")
    return files


def _name_in_zip(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _ZIP_UTF8_NAMES:
        # Slack and macOS write UTF-8 names without saying so, and zipfile takes them for code page 437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")


def _place(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode("utf-8")))


def _is_litter(place: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in place.parts)


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise Unreadable(f"{label} may not be read by this user. Check its permissions.") from error
    except NotImplementedError as error:
        raise Unreadable(f"{label} is zipped in an unusual way. Unpack it and import the folder.") from error
    except _READ_ERRORS as error:
        raise Unreadable(f"{label} is damaged or cut short. Download or export it again.") from error
