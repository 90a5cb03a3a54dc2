"""One community's folder."""

import os
from pathlib import Path

from platformdirs import user_data_path

from sayback.errors import SaybackError
from sayback.files import make_private


class Home:
    """Made on first use, for its owner's eyes alone. Nothing in it names its place, so a copy works."""

    def __init__(self, folder: str | Path | None = None) -> None:
        chosen = folder or os.environ.get("SAYBACK_HOME") or user_data_path("sayback", appauthor=False)
        self.folder = Path(chosen).expanduser().absolute()
        self.store = self.folder / "store.sqlite"
        self.settings = self.folder / "settings.json"
        self.models = self.folder / "models"
        self.checkpoints = self.models / "checkpoints"
        self.vectors = self.folder / "vectors.sqlite"
        # These can quote messages, so the rebuild after an erasure deletes them.
        self.reports = self.folder / "reports"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder that holds other things is not ours to close. Each of our files is private anyway.
            ours = ("slack.", *(each.name for each in vars(self).values() if each is not self.folder))
            is_open = self.folder.stat().st_mode & 0o077
            if is_open and all(entry.name.startswith(ours) for entry in self.folder.iterdir()):
                make_private(self.folder)
        except OSError as error:
            raise SaybackError(
                f"Cannot use {self.folder} as a home: {error.strerror}. Name another with --home."
            ) from error
