"""Reading exports into the store."""

from pathlib import Path

from sayback.library.face.opened import OpenHome
from sayback.library.importing import ImportReport, import_exports


class Importing(OpenHome):
    def import_(self, *paths: str | Path) -> ImportReport:
        """Add the messages of some exports, all or none. Importing twice adds nothing."""
        return import_exports(self._store, [Path(path).expanduser() for path in paths], self._progress)
