"""The `Sayback` object, and the work on a home that it gathers."""
