"""Compound, spectrum and table files, in and out."""
