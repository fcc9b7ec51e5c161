"""Shipped estimators of total cross sections, ionization energies and appearance energies."""
