"""Drives every component in the same way, whether to serve, to train, to compact or to evaluate."""
