"""Lists of compounds in files and in memory."""

from screening.formats.compounds.reading import CompoundSource, read_compounds

__all__ = ["CompoundSource", "read_compounds"]
