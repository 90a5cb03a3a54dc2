"""Reads exports as they come, whether file, folder or zip, and recognises each by its content.

A format is one module or package here that keeps to `Reader`. Nothing else lists it.
"""

from sayback.sources.archives import Stream
from sayback.sources.contents import Contents, open_export
from sayback.sources.export import (
    Export,
    Found,
    ImportQuestion,
    Note,
    Owner,
    OwnerAmong,
    Reader,
    ReadOptions,
    Skipped,
)

__all__ = [
    "Contents",
    "Export",
    "Found",
    "ImportQuestion",
    "Note",
    "Owner",
    "OwnerAmong",
    "ReadOptions",
    "Reader",
    "Skipped",
    "Stream",
    "open_export",
]
