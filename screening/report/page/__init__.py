"""`screening serve`: a lake in the browser."""
