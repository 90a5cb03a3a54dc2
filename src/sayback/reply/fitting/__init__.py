"""Fits the response set, the matchers, the trigger and the weights that join them."""
