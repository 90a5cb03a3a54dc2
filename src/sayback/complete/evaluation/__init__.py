"""Scores completion on held-out history, beside its baselines."""
