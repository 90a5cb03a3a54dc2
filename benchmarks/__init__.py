"""Measurements of quality, speed and memory. Run each from the repository's root; see README.md."""
