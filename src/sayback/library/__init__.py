"""The public face: `Sayback` and its parts."""
