"""The product ions of a batch, with their branching ratios and thresholds.

A molecule's lowest threshold is its ionization energy, so that some channel carries the total wherever it is not zero.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS, HYDROGEN
from screening.cross_sections.beb import beb
from screening.cross_sections.grid import REFERENCE_EV
from screening.cross_sections.notation import stored_form
from screening.cross_sections.species import Given
from screening.errors import Rejected

PROTON = "H"
# The least that frees a proton: a hydrogen atom's ionization energy, and a bond to hydrogen.
PROTON_ENERGY_EV = 13.6 + 4.5
# Mass spectra seldom reach m/z 1, and those that do lose most protons, which are fast. So H+ gets the cross section
# of one hydrogen-like electron with that binding energy, times hydrogen's share of the atoms. It does not grow with
# the molecule, since a large ion spreads its energy, and leaves the charge on the fragment that holds it best.
_PROTON_A2 = beb(np.array([REFERENCE_EV]), *np.array([[PROTON_ENERGY_EV], [PROTON_ENERGY_EV], [1.0]])).item()
_MOST_PROTONS = 0.25
# An ion of the 70 eV spectrum appears well below 70 eV, whatever an estimate says.
_HIGHEST_ESTIMATE_EV = 60

Floats = NDArray[np.floating]
# From each ion's molecule and its counts over ELEMENTS to its threshold.
Estimator = Callable[[NDArray[np.int64], NDArray[np.uint8]], Floats]


class Ions(NamedTuple):
    """Of many molecules, and ordered by molecule."""

    molecule: NDArray[np.int64]
    which: NDArray[np.integer]  # The index in `formulas`.
    ratio: Floats
    formulas: list[str]

    @classmethod
    def of(cls, formulas: pa.ListArray, ratios: pa.ListArray) -> "Ions":
        """From a list of each for every molecule."""
        encoded = formulas.flatten().dictionary_encode()
        molecule = np.repeat(np.arange(len(formulas)), np.diff(formulas.offsets.to_numpy()))
        spelled = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
        return cls(molecule, encoded.indices.to_numpy(), ratios.flatten().to_numpy(), spelled)

    def where(self, kept: NDArray[np.bool_]) -> "Ions":
        if kept.all():
            return self
        return Ions(self.molecule[kept], self.which[kept], self.ratio[kept], self.formulas)

    def ratios_of(self, molecule: int) -> dict[str, float]:
        own = slice(*np.searchsorted(self.molecule, [molecule, molecule + 1]))
        return dict(zip((self.formulas[at] for at in self.which[own]), self.ratio[own].tolist(), strict=True))


class Channel(NamedTuple):
    formula: str
    branching_ratio: float | None
    appearance_energy_ev: float
    threshold_from: str | None
    products: str | None


def with_protons(ions: Ions, counts: NDArray[np.integer], total_70ev: Floats) -> Ions:
    """Put an estimate of H+ in the place of the spectrum model's, and make each molecule's ratios add up to 1.

    H2 keeps its own: its spectra do reach m/z 1, and the estimate assumes a heavier atom.
    """
    formulas = ions.formulas if PROTON in ions.formulas else [*ions.formulas, PROTON]
    proton, molecules = formulas.index(PROTON), len(counts)
    hydrogen_share = counts[:, HYDROGEN] / np.maximum(counts.sum(axis=1), 1)
    hydride = (hydrogen_share > 0) & (hydrogen_share < 1)
    ions = ions.where((ions.which != proton) | ~hydride[ions.molecule])
    listed = np.bincount(ions.molecule, ions.ratio, molecules)
    owners = np.flatnonzero(hydride & (listed > 0))
    protons = np.zeros(molecules)
    protons[owners] = np.minimum(_PROTON_A2 * hydrogen_share[owners] / total_70ev[owners], _MOST_PROTONS)
    ratio = ions.ratio * ((1 - protons) / np.maximum(listed, 1e-9))[ions.molecule]
    places = np.searchsorted(ions.molecule, owners)
    return Ions(
        np.insert(ions.molecule, places, owners),
        np.insert(ions.which, places, proton),
        np.insert(ratio, places, protons[owners]),
        formulas,
    )


def estimated_thresholds(ions: Ions, estimate: Estimator, ionization_energy: Floats) -> Floats:
    """Where the parent ion is too weak to be listed, the first fragment starts at the ionization energy."""
    thresholds = _estimates(ions, estimate, ionization_energy)
    lowest = np.full(len(ionization_energy), np.inf)
    np.minimum.at(lowest, ions.molecule, thresholds)
    return np.where(thresholds == lowest[ions.molecule], ionization_energy[ions.molecule], thresholds)


def particular_channels(
    molecule: int,
    atoms: Mapping[str, int],
    ratios: Mapping[str, float],
    given: Given,
    computed: list[dict[str, Any]],
    estimate: Estimator,
    ionization_energy: Floats,
) -> list[Channel]:
    """For a molecule of which more is known. A given threshold beats a computed one, and that an estimate."""
    parent, onset = stored_form(atoms), float(ionization_energy[molecule])
    shares: dict[str, float | None] = dict(ratios)
    for ion in [*given.thresholds, *given.products, *([PROTON] if "H" in atoms else [])]:
        shares.setdefault(ion, None)

    known: dict[str, tuple[float, str | None]] = {}
    if atoms.keys() <= set(ELEMENTS):
        ions = Ions(np.full(len(shares), molecule), np.arange(len(shares)), np.empty(0), list(shares))
        known = {ion: (at, None) for ion, at in zip(shares, _estimates(ions, estimate, ionization_energy), strict=True)}
    known.setdefault(PROTON, (max(PROTON_ENERGY_EV, onset), None))
    usable = [each for each in computed if each["energy_ev"] < REFERENCE_EV]
    known |= {each["ion"]: (max(each["energy_ev"], onset), each["level"]) for each in usable}
    known |= {ion: (energy, "given") for ion, energy in given.thresholds.items()} | {parent: (onset, None)}
    if lacking := [ion for ion in shares if ion not in known]:
        raise Rejected(f"no threshold: give one for {', '.join(f'{ion}+' for ion in lacking[:5])}")

    first = min((ion for ion in shares if shares[ion]), key=lambda ion: known[ion][0])
    if known[first][1] is None:
        known[first] = onset, None
    elif known[first][0] > onset:  # Until the first fragment can form, every ion stays whole.
        shares[parent] = 0.0
    products = {each["ion"]: each["products"] for each in usable} | given.products
    return [Channel(ion, share, *known[ion], products.get(ion)) for ion, share in shares.items()]


def _estimates(ions: Ions, estimate: Estimator, ionization_energy: Floats) -> Floats:
    if not len(ions.molecule):
        return np.empty(0)
    from screening.chem.formula_reader import formula_counts

    counts = formula_counts(ions.formulas)
    thresholds = np.minimum(estimate(ions.molecule, counts.take(ions.which, axis=0)), _HIGHEST_ESTIMATE_EV)
    if PROTON in ions.formulas:
        np.maximum(thresholds, PROTON_ENERGY_EV, out=thresholds, where=ions.which == ions.formulas.index(PROTON))
    return np.maximum(thresholds.round(2), ionization_energy[ions.molecule])
