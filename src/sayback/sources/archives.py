"""Lists the files in a zip or a tar. Nothing is ever written to a path that an archive names."""

import io
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Any

from sayback.errors import SaybackError
from sayback.sources.files import Allowance, File, Unreadable, is_litter, place_of, reading

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENCRYPTED = 0x1
_ZIP_UTF8_NAMES = 0x800
_TAR_MAGIC, _TAR_MAGIC_AT = b"ustar", 257

Source = Callable[[], AbstractContextManager[IO[bytes]]]
# A member's name, its size, the room that it takes, and how to open it.
Member = tuple[str, int, int, Callable[[], IO[bytes]]]


@dataclass(frozen=True, slots=True)
class Stream:
    """An export in an open binary file that can seek. `name` stands for its file's name."""

    name: str
    content: IO[bytes]

    def as_file(self) -> File:
        size = self.content.seek(0, io.SEEK_END)
        open_raw = partial(_window, lambda: nullcontext(self.content), 0, size)
        return File(place_of(self.name), self.name, size, open_raw)


def is_archive(file: File) -> bool:
    return _is_archive(file.head(tarfile.BLOCKSIZE))


def _is_archive(head: bytes) -> bool:
    return head.startswith(_ZIP_MAGIC) or (head.startswith(_TAR_MAGIC, _TAR_MAGIC_AT) and b"\0" in head)


class Archives(ExitStack):
    """Opens the archives of one input, whose files can be read until this is closed."""

    def files_in(self, archive: File, allowance: Allowance) -> list[File]:
        files = []
        with reading(archive.label):
            content = self._seekable(archive)
            is_zip = content().read(4) in _ZIP_MAGIC
            for name, size, packed, open_raw in _in_zip(content, archive) if is_zip else _in_tar(content):
                allowance.spend(size)
                place = place_of(name.replace("\\", "/"))
                if not name.endswith(("/", "\\")) and not is_litter(place):
                    label = f"{place} in {archive.label}"
                    files.append(File(place, label, size, open_raw, archive.path.name, packed))
        return files

    def _seekable(self, archive: File) -> Callable[[], IO[bytes]]:
        with archive.open_raw() as raw:
            if archive.packed_size is None and _is_archive(raw.read(tarfile.BLOCKSIZE)):
                return partial(_window, archive.open_raw, 0, archive.size)
        # Seeking back in compressed bytes means unpacking them from the start, once for each member.
        start = self._spool.seek(0, io.SEEK_END)
        with archive.open() as content:
            while part := content.read(2**20):
                try:
                    self._spool.seek(0, io.SEEK_END)  # The content may itself be read from the spool.
                    self._spool.write(part)
                except OSError as error:
                    raise SaybackError(
                        f"There is no room in {tempfile.gettempdir()} to open {archive.label}. "
                        "Unpack it and import the folder."
                    ) from error
        return partial(
            _window, lambda: nullcontext(self._spool), start, self._spool.seek(0, io.SEEK_END) - start
        )

    @cached_property
    def _spool(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())


def _in_zip(content: Callable[[], IO[bytes]], file: File) -> Iterator[Member]:
    archive = zipfile.ZipFile(content())
    for member in archive.infolist():
        if member.flag_bits & _ZIP_ENCRYPTED:
            raise Unreadable(f"{file.label} is protected by a password. Unpack it and import the folder.")
        name = member.filename
        if not member.flag_bits & _ZIP_UTF8_NAMES:
            # Slack and macOS write UTF-8 names without saying so, and zipfile takes them for code page 437.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode("utf-8")
        yield name, member.file_size, min(member.compress_size, file.size), partial(archive.open, member)


def _in_tar(content: Callable[[], IO[bytes]]) -> Iterator[Member]:
    with tarfile.open(fileobj=content(), mode="r:", encoding="utf-8") as archive:
        for member in archive:
            if member.isfile():
                size = member.size
                yield member.name, size, size, partial(_window, content, member.offset_data, size)


def _window(source: Source, start: int, size: int) -> IO[bytes]:
    return io.BufferedReader(_Window(source, start, size), buffer_size=2**16)


class _Window(io.RawIOBase):
    """Part of a file, which is open only during a read: a folder may hold more zips than can be open."""

    def __init__(self, source: Source, start: int, size: int) -> None:
        self._source, self._start, self._size = source, start, size
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if not 0 <= at < 2**62:
            raise OSError("the position is outside the file")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        with self._source() as stream:
            stream.seek(self._start + self._at)
            part = stream.read(min(len(buffer), self._size - self._at))
        buffer[: len(part)] = part
        self._at += len(part)
        return len(part)
