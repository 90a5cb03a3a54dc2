"""Built-in everyday replies, so that suggestions are good before there is any history."""
