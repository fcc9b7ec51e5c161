"""The only code that calls an electronic-structure engine."""
