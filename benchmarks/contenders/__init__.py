"""What each contender does, in its own process. `train`, if there is one, fills a folder that is kept."""
