"""Suggesting replies: what to say, then how this person says it."""
