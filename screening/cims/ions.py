"""The product ions of many molecules: formula, exact m/z and isotope pattern."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.chem.formulas import ELECTRON_MASS, ELEMENTS, formula_text
from screening.chem.isotopologues import isotopologues
from screening.cims.adducts import Adduct

# An isotopologue is listed if it reaches this share of the strongest.
WEAKEST = 0.01


def product_ions(molecules: NDArray[np.integer], adduct: Adduct) -> pa.Table:
    """`ion`, `mz` and `isotopes` for molecules as counts over ELEMENTS; null where one lacks the atoms to lose."""
    counts = molecules + adduct.change
    possible = (counts >= 0).all(axis=1) & counts.any(axis=1)
    counts = counts[possible]
    ions = {
        "ion": pc.binary_join_element_wise(formula_text(counts), adduct.sign, ""),
        "mz": adduct.mz(molecules[possible]).round(6),
        "isotopes": _patterns(counts, adduct.charge),
    }
    return pa.table(ions).take(pa.array(possible.cumsum() - 1, mask=~possible))


def isotopologue_lines(counts: NDArray[np.integer], charge: int) -> tuple[NDArray, NDArray, NDArray]:
    """Each isotopologue down to WEAKEST: its ion's place in `counts`, its m/z and its share of the strongest."""
    ion, mz, share = np.arange(len(counts)), np.full(len(counts), -charge * ELECTRON_MASS), np.ones(len(counts))
    for symbol, column in zip(ELEMENTS, counts.T, strict=True):
        if most := int(column.max(initial=0)):
            masses, shares = _element_peaks(symbol, 1 << most.bit_length())
            # The strongest isotopologue joins each element's strongest, so nothing dropped here could recover.
            joint = share[:, None] * shares[column[ion]]
            old, new = np.nonzero(joint >= WEAKEST)
            ion, mz, share = ion[old], mz[old] + masses[column[ion[old]], new], joint[old, new]
    return ion, mz, share


def _patterns(counts: NDArray[np.integer], charge: int) -> pa.Array:
    """Each as `m/z:percent`, by rising m/z and with spaces between."""
    ion, mz, share = isotopologue_lines(counts, charge)
    order = np.lexsort((mz, ion))
    mz_text, percent = (pc.cast(values[order], pa.string()) for values in (mz.round(5), (100 * share).round(1)))
    peaks = pc.binary_join_element_wise(mz_text, percent, ":")
    return pc.binary_join(pa.ListArray.from_arrays(np.searchsorted(ion, np.arange(len(counts) + 1)), peaks), " ")


@lru_cache(maxsize=256)
def _element_peaks(symbol: str, limit: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each count of atoms below `limit`, masses and shares of the strongest, padded with zeros."""
    lines = []
    for count in range(limit):
        masses, abundances = isotopologues(f"{symbol}{count}")
        lines.append(np.array([masses, abundances / abundances.max()])[:, abundances >= WEAKEST * abundances.max()])
    table = np.zeros((2, limit, max(line.shape[1] for line in lines)))
    for count, line in enumerate(lines):
        table[:, count, : line.shape[1]] = line
    return table[0], table[1]
