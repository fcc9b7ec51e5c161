"""Scores, the index and exact top-k, on arrays alone."""
