"""Ids as both databases can hold and index them.

PostgreSQL's text cannot hold NUL, and one of its index entries holds at most 2,700 bytes. So there,
NUL is escaped and only the start of an id is indexed. Compare ids with `same` or `among` to use an index.
"""

import re
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Dialect, Text, TypeDecorator, and_
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

# Two ids of this many four-byte characters fit in an index entry.
_INDEXED = 300
_ESCAPED = re.compile("\1(.)", re.DOTALL)


def escaped(text: str) -> str:
    return text.replace("\1", "\1\1").replace("\0", "\1\2")


class _Escaped(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and escaped(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value and "\1" in value:
            return _ESCAPED.sub(lambda found: "\0" if found[1] == "\2" else found[1], value)
        return value


class _Cut(_Escaped):
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and escaped(value)[:_INDEXED]


AnyText = Text().with_variant(_Escaped(), "postgresql")


class Indexed(FunctionElement[str]):
    """As much of an id as an index holds."""

    type = Text().with_variant(_Cut(), "postgresql")
    inherit_cache = True


@compiles(Indexed)
def _whole(element: Indexed, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(Indexed, "postgresql")
def _start(element: Indexed, compiler: SQLCompiler, **options: Any) -> str:
    return f"left({compiler.process(element.clauses, **options)}, {_INDEXED})"


def same(column: ColumnElement[Any], other: ColumnElement[Any] | str) -> ColumnElement[bool]:
    equal = column == other
    return and_(Indexed(column) == Indexed(equal.right), equal)


def among(column: ColumnElement[Any], ids: Collection[str]) -> ColumnElement[bool]:
    return and_(Indexed(column).in_(list(ids)), column.in_(list(ids)))
