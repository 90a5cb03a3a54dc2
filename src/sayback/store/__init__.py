"""The only truth: the messages, and an ordered log of everything that happened to them."""

from sayback.store.database import DiskFull, StoreError, Unavailable
from sayback.store.lens import Lens
from sayback.store.listing import Account, Author, Conversation
from sayback.store.merge import Changes
from sayback.store.reader import Counts
from sayback.store.store import Store
from sayback.store.undoing import Source

__all__ = [
    "Account",
    "Author",
    "Changes",
    "Conversation",
    "Counts",
    "DiskFull",
    "Lens",
    "Source",
    "Store",
    "StoreError",
    "Unavailable",
]
