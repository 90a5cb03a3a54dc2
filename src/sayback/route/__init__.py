"""Tells which channel a message belongs in."""

# Its name in a bundle.
PART = "routing"
