"""Evaluates every job, and writes the HTML report."""
