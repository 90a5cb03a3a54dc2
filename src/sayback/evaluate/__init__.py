"""Scores on the newest part of a history, beside baselines."""
