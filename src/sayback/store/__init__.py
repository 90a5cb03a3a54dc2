"""The only truth: the messages, and an ordered log of everything that happened to them."""

from sayback.store.merge import Changes
from sayback.store.store import Counts, Store

__all__ = ["Changes", "Counts", "Store"]
