"""Which formulas, as which ions and isotopologues, could give each peak."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import ELECTRON_MASS, ISOTOPES, mass_of
from screening.chem.isotopologues import isotopologues
from screening.cims.ions import WEAKEST
from screening.cims.peaks.channels import Channel
from screening.cims.peaks.labels import Atoms, as_formula, atoms_in, elements_of, mass_of_atoms
from screening.cims.peaks.lists import Peak

_SAME_MASS = 2e-5  # Da, between two sums of the same atoms
# An isotopologue lies this many mass numbers from the monoisotopic ion, each within _DEFECT of 1 Da.
_STEPS, _DEFECT = np.arange(-10, 25), 0.0065
# Each element's rarer isotopes: the name, and the mass gained.
_RARER = {
    symbol: [(f"[{round(mass)}{symbol}]", mass - usual) for mass, _ in isotopes if abs(mass - usual) > 0.5]
    for symbol, isotopes in ISOTOPES.items()
    if (usual := mass_of(symbol))
}


class Match(NamedTuple):
    peak: int
    formula: int
    channel: int
    ion: str
    isotopologue: str | None  # None for the monoisotopic ion
    abundance: float  # relative to the ion's strongest isotopologue
    mz: float
    peak_mz: float
    main_peak_listed: bool  # whether the strongest is among the peaks too


def matches(
    peaks: Sequence[Peak], formulas: Sequence[str], masses: NDArray, channels: Sequence[Channel], ppm: float
) -> Iterator[Match]:
    """A peak with a label matches that very ion. One without matches any within `ppm`."""
    for number, channel in enumerate(channels):
        targets = _Targets(peaks, channel.charge, ppm)
        sign = "+" if channel.charge > 0 else "-"
        for formula in targets.within_reach(masses + channel.shift).tolist():
            if not (ion := channel.ion_of(atoms_in(formulas[formula]) or Counter())):
                continue
            mz, abundance, shift = _lines(ion, channel.charge)
            found = list(targets.at(mz, abundance, ion))
            listed = any(abundance[line] > 1 - 1e-9 for line, _ in found)
            for line, peak in found:
                measured = peaks[peak].mz if peaks[peak].mz > 0 else mz[line]
                names = f"{as_formula(ion)}{sign}", _isotopologue(ion, shift[line])
                yield Match(peak, formula, number, *names, abundance[line], mz[line], measured, listed)


class _Targets:
    """The peaks that ions of one charge could give, by rising m/z."""

    def __init__(self, peaks: Sequence[Peak], charge: int, ppm: float) -> None:
        self.peaks, self.share = peaks, ppm * 1e-6
        usable = [
            (peak.label.mass - charge * ELECTRON_MASS if peak.label else peak.mz, number)
            for number, peak in enumerate(peaks)
            if (peak.label.charge != -charge if peak.label else peak.mz > 0)
        ]
        usable.sort()
        self.mz, self.numbers = np.array([mz for mz, _ in usable]), [number for _, number in usable]

    def within_reach(self, monoisotopic: NDArray) -> NDArray[np.intp]:
        """The ions whose patterns are worth computing."""
        first, stop = self._near(monoisotopic[:, None] + _STEPS, _DEFECT * np.abs(_STEPS))
        return np.flatnonzero((stop > first).any(axis=1))

    def at(self, mz: NDArray, abundance: NDArray, ion: Atoms) -> Iterator[tuple[int, int]]:
        """Each line of an ion's pattern that gives a peak, and that peak's number."""
        first, stop = self._near(mz, 0)
        for line in np.flatnonzero(stop > first).tolist():
            for place in range(first[line], stop[line]):
                error, label = abs(self.mz[place] - mz[line]), self.peaks[self.numbers[place]].label
                if label is None:
                    fits = abundance[line] >= WEAKEST and error <= self.share * mz[line]
                else:
                    fits = error < _SAME_MASS and elements_of(label.atoms) == elements_of(ion)
                if fits:
                    yield line, self.numbers[place]

    def _near(self, mz: NDArray, slack: NDArray | float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        width = mz * self.share + _SAME_MASS + slack
        return self.mz.searchsorted(mz - width), self.mz.searchsorted(mz + width)


def _lines(ion: Atoms, charge: int) -> tuple[NDArray, NDArray, NDArray]:
    """The m/z of its isotopologues, their abundances, and their distances from the monoisotopic ion."""
    natural = Counter({atom: count for atom, count in ion.items() if atom[0] in ISOTOPES and not atom[1]})
    masses, abundances = isotopologues(as_formula(natural))
    shift = masses - (mass_of_atoms(natural) or 0)
    return shift + (mass_of_atoms(ion) or 0) - charge * ELECTRON_MASS, abundances / abundances.max(), shift


def _isotopologue(ion: Atoms, shift: float) -> str | None:
    """Such as [13C][81Br]: the rarer isotopes that add up to this mass."""
    most = int(abs(shift)) + 2
    rarer = tuple(
        (*isotope, min(count, most))
        for (symbol, number), count in sorted(ion.items(), key=lambda atom: (atom[0][0] != "C", atom))
        for isotope in _RARER.get(symbol, ())
        if not number
    )
    return _adding_up(rarer, round(float(shift), 6)) or None


@lru_cache(maxsize=100_000)
def _adding_up(rarer: tuple[tuple[str, float, int], ...], shift: float) -> str | None:
    if abs(shift) < _SAME_MASS / 4:
        return ""
    if not rarer or (shift < 0 and all(gain > 0 for _, gain, _ in rarer)):
        return None
    name, gain, most = rarer[0]
    for count in range(most + 1):
        if (rest := _adding_up(rarer[1:], round(shift - count * gain, 7))) is not None:
            return f"{name}{count if count > 1 else ''}{rest}" if count else rest
    return None
