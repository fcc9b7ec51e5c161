"""The lowest isomer of a formula, and the lowest set of neutrals that a formula can make.

GFN2-xTB is quick enough to try them all, and too rough to decide. It draws up a short list, and DFT decides.
"""

from collections import Counter
from collections.abc import MutableMapping
from contextlib import suppress
from functools import cache
from itertools import product

from rdkit import Chem
from scipy.sparse.csgraph import connected_components

from screening.chem.bonding import bonded
from screening.cross_sections.ab_initio.isomers import isomers
from screening.cross_sections.ab_initio.species import Species
from screening.cross_sections.ab_initio.starts import shaken, starting_point
from screening.cross_sections.notation import read_ion, stored_form
from screening.errors import Rejected
from screening.quantum import xtb
from screening.quantum.molecule import HARTREE_EV

# How many go on to DFT, and how far above xTB's lowest they may lie, in eV.
_ISOMERS, _ISOMER_WINDOW = 3, 1.5
_PRODUCT_SETS, _PRODUCT_WINDOW = 4, 4.0
_SAME_MINIMUM_EV = 0.02


class Fragments:
    """Of one parent."""

    def __init__(self, parent: Chem.Mol, kept: MutableMapping[str, dict]) -> None:
        self.parent, self.kept = parent, kept
        self.lowest = cache(self._lowest)
        self._screened, self._splits = cache(self._screen), cache(self._split)

    def neutrals(self, formula: str) -> tuple[str, ...]:
        """The formulas of the lowest set."""
        splits = self._splits(formula)
        short_list = [parts for energy, parts in splits if energy < splits[0][0] + _PRODUCT_WINDOW]
        if not short_list:
            raise Rejected(f"no bound structure: {formula}")
        if len(short_list) == 1:
            return short_list[0]
        return min(short_list, key=lambda parts: sum(self.lowest(part, 0).rough_energy for part in parts))

    def _lowest(self, formula: str, charge: int) -> Species:
        if read_ion(formula).total() == 1:  # There is nothing to choose, and xTB fails for some, such as C+.
            return Species(f"[{formula}]", charge, self.kept)
        short_list = [Species(smiles, charge, self.kept) for _, smiles in self._screened(formula, charge)]
        if not short_list:
            raise Rejected(f"no bound structure: {formula}{'+' * charge}")
        return short_list[0] if len(short_list) == 1 else min(short_list, key=lambda species: species.rough_energy)

    def _screen(self, formula: str, charge: int) -> list[tuple[float, str]]:
        """The lowest isomers that hold together, with their xTB energies."""
        found: list[tuple[float, str]] = []
        for smiles in isomers(self.parent, read_ion(formula), charge):
            with suppress(Rejected):
                relaxed = xtb.optimise(shaken(starting_point(smiles, charge)), tolerance=1e-5)
                pieces, _ = connected_components(bonded(*relaxed.molecule[:2], slack=1.4))
                energy = relaxed.energy * HARTREE_EV
                holds = pieces == 1 or formula == "H2"  # The bond of H2+ is half as long again as that of H2.
                if holds and all(abs(energy - other) > _SAME_MINIMUM_EV for other, _ in found):
                    found.append((energy, smiles))
        found.sort()
        return [isomer for isomer in found[:_ISOMERS] if isomer[0] < found[0][0] + _ISOMER_WINDOW]

    def _split(self, formula: str) -> list[tuple[float, tuple[str, ...]]]:
        """The lowest ways to share a formula among molecules, with their xTB energies."""
        if not formula:
            return [(0.0, ())]
        whole, ways = read_ion(formula), {}
        # Some molecule holds the first atom.
        for taken in product(*(range(at == 0, count + 1) for at, count in enumerate(whole.values()))):
            part = Counter(dict(zip(whole, taken, strict=True)))
            for energy, _ in self._screened(stored_form(part), 0)[:1]:
                for more, others in self._splits(stored_form(whole - part)):
                    parts = sorted((stored_form(part), *others), key=lambda each: (-read_ion(each).total(), each))
                    ways[tuple(parts)] = energy + more
        return sorted((energy, parts) for parts, energy in ways.items())[:_PRODUCT_SETS]
