"""Molecular descriptors. Each is a function from a batch of molecules to a float32 matrix with one row for each."""
