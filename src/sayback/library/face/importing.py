"""Reading exports into the store."""

from pathlib import Path
from typing import TYPE_CHECKING

from sayback.library.face.opened import OpenHome

if TYPE_CHECKING:
    from sayback.library.importing import ImportReport


class Importing(OpenHome):
    def import_(self, *paths: str | Path) -> "ImportReport":
        """Add the messages of some exports, all or none. Importing twice adds nothing."""
        from sayback.library.importing import import_exports

        return import_exports(self._store, [Path(path).expanduser() for path in paths], self._progress)
