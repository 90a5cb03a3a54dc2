"""Removes the copies of messages that killed backups, restores and exports left behind."""

import re
import shutil
from pathlib import Path

from sayback.errors import SaybackError
from sayback.files import sweep

# Release 0.1 kept no note of its working folders, so they are known by their names and contents.
_OLD_FOLDER = re.compile(r"(\.backup|models)-[a-z0-9_]{8}")
_OLD_ENTRY = re.compile(
    r"models|store\.sqlite|settings\.json|backup\.zip|sayback-backup\.json|\.backup-[a-z0-9_]{8}"
)


def clear(home: Path) -> None:
    try:
        sweep(home)
        for folder in filter(_is_old_working_folder, list(home.iterdir())):
            shutil.rmtree(folder)
    except OSError as error:
        raise SaybackError(
            f"Cannot remove {error.filename}, which may hold a copy of messages: {error.strerror}. "
            "Remove it, and run `sayback upkeep`."
        ) from error


def _is_old_working_folder(folder: Path) -> bool:
    if not _OLD_FOLDER.fullmatch(folder.name) or folder.is_symlink() or not folder.is_dir():
        return False
    if folder.name.startswith("models") and not (folder / "sayback-backup.json").exists():
        return False
    return all(_OLD_ENTRY.fullmatch(entry.name) for entry in folder.iterdir())
