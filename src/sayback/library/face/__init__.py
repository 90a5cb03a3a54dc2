"""The methods of `Sayback`, one file for each kind of work."""
