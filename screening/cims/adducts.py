"""What a reagent does to a molecule, in the usual notation: [M+H]+, [M-H]-, [M+Br]-, [M+H-H2O]+."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import ELECTRON_MASS, ELEMENTS, EXACT_MASSES, atoms_of
from screening.errors import ScreeningError

_TERM = r"([+-])(\d{0,2})((?:[A-Z][a-z]?\d{0,2})+)"
_NOTATION = re.compile(rf"(?:\[M(?P<inside>(?:{_TERM})*)\]|M(?P<bare>(?:{_TERM})*))[.•]?(?P<sign>[+-])[.•]?")
_SIGNS = str.maketrans("−–⁻⁺", "---+", " ")  # noqa: RUF001


@dataclass(frozen=True)
class Adduct:
    """A singly charged ion of a molecule M."""

    notation: str
    change: tuple[int, ...]  # The atoms gained, over ELEMENTS.
    charge: int

    @classmethod
    def parse(cls, text: str) -> "Adduct":
        found = _NOTATION.fullmatch(text.translate(_SIGNS))
        if not found:
            raise ScreeningError(f"'{text}' is not a singly charged ion: write it like [M+H]+, [M-H]- or [M+Br]-.")
        terms, change = found["inside"] or found["bare"] or "", dict.fromkeys(ELEMENTS, 0)
        for sign, times, formula in re.findall(_TERM, terms):
            for symbol, count in atoms_of(formula):
                if symbol not in change:
                    raise ScreeningError(f"The ion '{text}' holds {symbol}: use only {', '.join(ELEMENTS)}.")
                change[symbol] += int(f"{sign}{times or 1}") * count
        return cls(f"[M{terms}]{found['sign']}", tuple(change.values()), int(f"{found['sign']}1"))

    @property
    def sign(self) -> str:
        return self.notation[-1]

    @property
    def shift(self) -> float:
        """The ion's m/z less the molecule's mass."""
        return float(self.mz(np.zeros(len(ELEMENTS), np.int64)))

    def mz(self, molecules: NDArray[np.integer]) -> NDArray[np.float64]:
        """Monoisotopic, for molecules given as counts over ELEMENTS."""
        return (molecules + self.change) @ EXACT_MASSES - self.charge * ELECTRON_MASS

    def __str__(self) -> str:
        return self.notation


# The four of Bortolussi et al. 2025, in the order of the stored rows.
REAGENT_IONS = {
    "Br-": Adduct.parse("[M+Br]-"),
    "O2-": Adduct.parse("[M-H]-"),
    "H3O+": Adduct.parse("[M+H]+"),
    "AceH+": Adduct.parse("[M+H]+"),
}
KNOWN_IONS = REAGENT_IONS | {
    "I-": Adduct.parse("[M+I]-"),
    "NO3-": Adduct.parse("[M+NO3]-"),
    "NH4+": Adduct.parse("[M+NH4]+"),
}
