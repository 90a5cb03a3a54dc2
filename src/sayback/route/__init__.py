"""Tells which channel a message belongs in."""
