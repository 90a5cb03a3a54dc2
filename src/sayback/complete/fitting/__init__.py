"""Fits completion's weights by typing the newest messages again."""
