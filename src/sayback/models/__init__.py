"""The pretrained models, each loaded once in a process, and the optimisers of the small ones."""
