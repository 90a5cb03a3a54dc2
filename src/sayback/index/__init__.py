"""Tables of integers that only grow, with postings, and that are mapped from their files when large."""
