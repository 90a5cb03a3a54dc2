"""Builds and reads small exports for the tests of sources."""

import io
import zipfile
from contextlib import contextmanager

from sayback.progress import SILENT, Progress
from sayback.sources import ReadOptions, open_export


def read(path, progress=SILENT, **options):
    with open_export(path, ReadOptions(**options)) as export:
        return list(export.records(progress))


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Tally(Progress):
    total = done = 0

    @contextmanager
    def step(self, name, total=None):
        self.total = total
        yield self._advance

    def _advance(self, done):
        self.done += done
