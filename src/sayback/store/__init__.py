"""The only truth: the messages, and an ordered log of everything that happened to them."""

from sayback.store.alias_map import AliasMap
from sayback.store.database import DiskFull, StoreError, Unavailable
from sayback.store.listing import Account, Author, Conversation
from sayback.store.merge import Changes
from sayback.store.reader import Counts
from sayback.store.store import Store
from sayback.store.undoing import Source

__all__ = [
    "Account",
    "AliasMap",
    "Author",
    "Changes",
    "Conversation",
    "Counts",
    "DiskFull",
    "Source",
    "Store",
    "StoreError",
    "Unavailable",
]
