"""Sayback learns how people write and suggests their next reply."""
