"""From the store to a bundle."""
