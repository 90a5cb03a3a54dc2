"""Brings a store up to the current schema. Imported only when needed, as Alembic is slow to load."""

from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in module globals.
_ALEMBIC = Lock()


def revisions() -> list[str]:
    """Every revision that this release knows, newest first."""
    return [script.revision for script in ScriptDirectory(_FOLDER).walk_revisions()]


def upgrade(connection: Connection) -> None:
    """Run the missing migrations inside the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, "head")
