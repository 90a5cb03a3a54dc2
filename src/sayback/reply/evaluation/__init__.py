"""Scores replies on held-out history."""
