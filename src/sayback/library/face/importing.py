"""Reading exports into the store."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from sayback.library.face.opened import OpenHome

if TYPE_CHECKING:
    from sayback.library.importing import ImportReport
    from sayback.sources import Stream


class Importing(OpenHome):
    def import_(
        self,
        *paths: "str | Path | Stream",
        public: bool = False,
        me: str | Sequence[str] = (),
        date_order: str | None = None,
        zone: str | tzinfo | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> "ImportReport":
        """Add the messages of some exports, all or none. Importing twice adds nothing.

        `public` says that everyone may read them, and `me` gives the names, addresses or ids of the home's
        owner. The rest settle what a file leaves open: "dmy", "mdy" or "ymd"; the zone of times that name
        none; a table's own names for its columns, as in `{"text": "Body"}`; and text that is not Unicode.
        Raises `ImportQuestion` where one of those is needed.
        """
        from sayback.library.importing import Import, read_options
        from sayback.sources import Stream

        self.create()
        options = read_options(
            self._store,
            public=public,
            me=me,
            date_order=date_order,
            zone=zone,
            columns=columns,
            encoding=encoding,
        )
        before = self.settings.me
        job = Import(self._store, options, self._progress)
        sources = [path if isinstance(path, Stream) else Path(path).expanduser() for path in paths]
        report, owner = job.run(sources, me=before)
        if owner != before:
            self.configure(me=owner)
        return report
