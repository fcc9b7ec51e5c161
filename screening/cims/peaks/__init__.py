"""Measured CIMS peaks: their labels and lists, and the ions that could give them."""
