"""Fits routing's weights and the size of its fingerprints."""
