"""Completing the word being typed, and the phrase that it starts."""
