"""Structures: parsing, standardising, graphs, formulas, isotopes and derivatives."""
