"""The tasks on which Sayback and its peers are compared: the cases, the lessons and the metrics."""
