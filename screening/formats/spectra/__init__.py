"""Mass spectra in files."""

from typing import TYPE_CHECKING

from screening.formats.spectra.batch import Spectra
from screening.formats.spectra.kinds import not_ei, unusable
from screening.formats.spectra.layouts import SPECTRUM_FORMATS
from screening.formats.spectra.reading import parse_spectra, read_spectra

if TYPE_CHECKING:
    from screening.formats.spectra.writing import write_spectra

__all__ = [
    "SPECTRUM_FORMATS",
    "Spectra",
    "not_ei",
    "parse_spectra",
    "read_spectra",
    "unusable",
    "write_spectra",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The writer loads on first use: a look-up has no time for Arrow's compute functions."""
        if name != "write_spectra":
            raise AttributeError(name)
        from screening.formats.spectra.writing import write_spectra

        return write_spectra
