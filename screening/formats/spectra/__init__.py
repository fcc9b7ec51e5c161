"""Mass spectra in files."""

from screening.formats.spectra.batch import Spectra
from screening.formats.spectra.reading import parse_spectra, read_spectra

__all__ = ["Spectra", "parse_spectra", "read_spectra"]
