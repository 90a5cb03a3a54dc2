"""A few numbers that only ever rise."""

from enum import StrEnum

from sqlalchemy import Connection, bindparam, delete, insert, select

from sayback.store.tables import marks

_VALUE = select(marks.c.value).where(marks.c.name == bindparam("name"))


class Mark(StrEnum):
    # The position of the latest event after which models and files hold text that they should not.
    ERASURE = "erasure"
    # The position of the latest write in which a deletion or an edit took text away.
    DELETION = "deletion"
    # The higher of those two when the files were last cleared.
    PURGE = "purge"
    # The position of the latest change to aliases or opt-outs, and of the latest that touched stored rows.
    ALIASES = "lens"
    REGROUPING = "regrouping"
    # The number of the latest import.
    IMPORT = "import"

    def read(self, connection: Connection) -> int:
        return self.stored(connection) or 0

    def stored(self, connection: Connection) -> int | None:
        value: int | None = connection.scalar(_VALUE, {"name": self.value})
        return value

    def raise_to(self, connection: Connection, value: int) -> None:
        """Call this under the write lock."""
        if value > self.read(connection):
            connection.execute(delete(marks).filter_by(name=self.value))
            connection.execute(insert(marks).values(name=self.value, value=value))
