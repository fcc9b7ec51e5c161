"""Formulas as rows of counts over the elements that the spectrum models know."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# Mass and natural abundance of each stable isotope, as RDKit tabulates them. The order is Hill's.
ISOTOPES = {
    "C": ((12.0, 0.9893), (13.00335484, 0.0107)),
    "H": ((1.007825032, 0.999885), (2.014101778, 0.000115)),
    "B": ((10.012937, 0.199), (11.0093054, 0.801)),
    "Br": ((78.9183371, 0.5069), (80.9162906, 0.4931)),
    "Cl": ((34.96885268, 0.7578), (36.96590259, 0.2422)),
    "F": ((18.99840322, 1.0),),
    "I": ((126.904473, 1.0),),
    "N": ((14.003074, 0.99632), (15.0001089, 0.00368)),
    "O": ((15.99491462, 0.99757), (16.9991317, 0.00038), (17.999161, 0.00205)),
    "P": ((30.97376163, 1.0),),
    "S": ((31.972071, 0.9493), (32.97145876, 0.0076), (33.9678669, 0.0429), (35.96708076, 0.0002)),
    "Si": ((27.97692653, 0.922297), (28.9764947, 0.046832), (29.97377017, 0.030872)),
}
ELEMENTS = tuple(ISOTOPES)
CARBON, HYDROGEN = 0, 1
ATOMIC_NUMBERS = np.array([6, 1, 5, 35, 17, 9, 53, 7, 8, 15, 16, 14])
COLUMN_OF_ATOMIC_NUMBER = np.full(119, -1, np.int8)
COLUMN_OF_ATOMIC_NUMBER[ATOMIC_NUMBERS] = np.arange(len(ELEMENTS))

# Of each element's most abundant isotope.
EXACT_MASSES = np.array([max(isotopes, key=lambda isotope: isotope[1])[0] for isotopes in ISOTOPES.values()])
MASS_NUMBERS = np.rint(EXACT_MASSES).astype(np.int64)
ELECTRON_MASS = 0.000548579909

# A unit-mass spectrum has this many columns, and column m holds nominal m/z m.
MZ_COLUMNS = 1024
# As it is stored and searched, its base peak has this height, and a row of NO_RESULT is no spectrum.
BASE_PEAK = 9999
NO_RESULT = 65535

_ELEMENT_COUNT = re.compile(r"([A-Z][a-z]?)(\d*)")
_MASS = dict(zip(ELEMENTS, EXACT_MASSES.tolist(), strict=True)) | {"D": ISOTOPES["H"][1][0]}
_MASS_NUMBER = {symbol: round(mass, 0) for symbol, mass in _MASS.items()}
_KNOWN_FORMULA = re.compile(rf"(?:(?:{'|'.join(_MASS)})\d*)+")


def atoms_of(formula: str) -> list[tuple[str, int]]:
    """The symbols and counts of a plain formula such as C2H6O."""
    return [(symbol, int(count or 1)) for symbol, count in _ELEMENT_COUNT.findall(formula)]


def mass_of(formula: str, nominal: bool = False) -> float | None:
    """The monoisotopic mass, or the sum of mass numbers; None unless the formula is plain and of known elements."""
    if not _KNOWN_FORMULA.fullmatch(formula):
        return None
    masses = _MASS_NUMBER if nominal else _MASS
    return round(sum(masses[symbol] * int(count or 1) for symbol, count in _ELEMENT_COUNT.findall(formula)), 6)


def cation_mz(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """The monoisotopic m/z of each formula as a singly charged cation."""
    return counts @ EXACT_MASSES - ELECTRON_MASS


def formula_text(counts: NDArray[np.integer]) -> pa.Array:
    """Each formula as text, in RDKit's order: C, H, then the alphabet."""
    import pyarrow.compute as pc

    parts = [pa.repeat("", len(counts))]
    for symbol, column in zip(ELEMENTS, counts.T, strict=True):
        if most := int(column.max(initial=0)):
            spellings = pa.array(["", symbol, *(f"{symbol}{count}" for count in range(2, most + 1))])
            parts.append(spellings.take(column))
    return pc.binary_join_element_wise(*parts, "")
