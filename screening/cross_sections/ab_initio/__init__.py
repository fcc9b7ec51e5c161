"""Cross sections and thresholds from quantum chemistry. PySCF is loaded only when a calculation runs."""

from screening.cross_sections.ab_initio.calculation import Result, calculate, total
from screening.cross_sections.ab_initio.settings import Settings, cache_key

__all__ = ["Result", "Settings", "cache_key", "calculate", "total"]
