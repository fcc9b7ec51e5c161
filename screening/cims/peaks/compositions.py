"""Many formulas as one array of counts, with any element and any stated isotope."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS, EXACT_MASSES, ISOTOPES
from screening.cims.peaks.channels import Channel
from screening.cims.peaks.labels import Atoms, as_formula, atoms_in, mass_of_atoms

SAME_MASS = 5e-6  # Da, between two sums of the same atoms
_NATURAL = [(symbol, 0) for symbol in ELEMENTS]
_PLAIN = re.compile("".join(rf"({symbol}\d{{0,4}})?" for symbol in ELEMENTS))
# Each element's rarer isotopes: the name, and the mass gained.
_RARER = [
    [(f"[{round(mass)}{symbol}]", mass - usual) for mass, _ in ISOTOPES[symbol] if mass != usual]
    for symbol, usual in zip(ELEMENTS, EXACT_MASSES.tolist(), strict=True)
]


@dataclass(frozen=True)
class Compositions:
    atoms: list[tuple[str, int]]  # The columns: ELEMENTS at natural abundance, then any others.
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, formulas: Sequence[str]) -> "Compositions":
        """One that cannot be read has no atoms."""
        plain = [_PLAIN.fullmatch(formula) for formula in formulas]
        others = {place: atoms_in(formulas[place]) or Counter() for place, found in enumerate(plain) if not found}
        terms = [term for found in plain for term in (found.groups() if found else [None] * len(ELEMENTS))]
        count_of = {term: int(re.sub(r"\D", "", term) or 1) if term else 0 for term in set(terms)}
        counts = np.array([count_of[term] for term in terms], np.int64).reshape(-1, len(ELEMENTS))
        whole = cls(_NATURAL, counts)._with_columns(*others.values())
        for place, atoms in others.items():
            whole.counts[place] = whole._row(atoms)
        return whole

    def changed(self, channel: Channel) -> tuple[NDArray[np.bool_], "Compositions"]:
        """Which molecules have the atoms to lose, and others besides; and their ions."""
        wide = self._with_columns(channel.gained, channel.lost)
        left = wide.counts - wide._row(channel.lost)
        possible = np.logical_and(left.min(axis=1) >= 0, left.max(axis=1) > 0)
        return possible, Compositions(wide.atoms, left[possible] + wide._row(channel.gained))

    @property
    def natural(self) -> NDArray[np.int64]:
        return self.counts[:, : len(ELEMENTS)]

    @cached_property
    def other_masses(self) -> NDArray[np.float64]:
        """Of the atoms that are given no isotope pattern."""
        masses = [mass_of_atoms(Counter([atom])) or 0.0 for atom in self.atoms[len(ELEMENTS) :]]
        return self.counts[:, len(ELEMENTS) :].astype(float) @ np.array(masses)

    @property
    def masses(self) -> NDArray[np.float64]:
        return self.natural @ EXACT_MASSES + self.other_masses

    def formulas(self, places: NDArray[np.intp]) -> NDArray[np.object_]:
        distinct, which = np.unique(places, return_inverse=True)
        return np.array([self._formula(counts) for counts in self.counts[distinct].tolist()], object)[which]

    def natural_formula(self, place: int) -> str:
        return self._formula(self.natural[place].tolist())

    def isotopologues(self, places: NDArray[np.intp], shifts: NDArray[np.float64]) -> NDArray[np.object_]:
        """Such as [13C][81Br]: the rarer isotopes that add up to each shift from the monoisotopic mass."""
        present = (self.natural[places] > 0) @ (1 << np.arange(len(ELEMENTS)))
        _, first, which = np.unique(present * 1000 + shifts.round(5), return_index=True, return_inverse=True)
        names = []
        for counts, shift in zip(self.natural[places[first]].tolist(), shifts[first].tolist(), strict=True):
            most = int(abs(shift)) + 2
            rarer = [
                (*each, min(count, most)) for count, some in zip(counts, _RARER, strict=True) if count for each in some
            ]
            names.append(_adding_up(rarer, shift) or None)
        return np.array(names, object)[which]

    def with_elements(self, sought: Sequence[Atoms]) -> list[list[int]]:
        """For each of these, the formulas with the same count of each element, whatever the isotopes."""
        wide = self._with_columns(*sought)
        symbols = np.array([symbol for symbol, _ in wide.atoms])
        of_element = symbols[:, None] == np.unique(symbols)
        places = defaultdict(list)
        for place, counts in enumerate(wide.counts @ of_element if sought else ()):
            places[counts.tobytes()].append(place)
        return [places[(wide._row(atoms) @ of_element).tobytes()] for atoms in sought]

    def _with_columns(self, *more: Atoms) -> "Compositions":
        atoms = list(dict.fromkeys([*self.atoms, *(atom for each in more for atom in each)]))
        return Compositions(atoms, np.pad(self.counts, ((0, 0), (0, len(atoms) - len(self.atoms)))))

    def _row(self, atoms: Atoms) -> NDArray[np.int64]:
        return np.array([atoms[atom] for atom in self.atoms], np.int64)

    def _formula(self, counts: list[int]) -> str:
        return as_formula({atom: count for atom, count in zip(self.atoms, counts, strict=False) if count})


def _adding_up(rarer: list[tuple[str, float, int]], shift: float) -> str | None:
    if abs(shift) < SAME_MASS:
        return ""
    if not rarer or (shift < 0 and all(gain > 0 for _, gain, _ in rarer)):
        return None
    name, gain, most = rarer[0]
    for count in range(most + 1):
        if (rest := _adding_up(rarer[1:], shift - count * gain)) is not None:
            return f"{name}{count if count > 1 else ''}{rest}" if count else rest
    return None
