"""Which formulas, as which ions and isotopologues, could give each peak."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import ELECTRON_MASS
from screening.chem.isotopologues import isotopologues
from screening.cims.ions import isotopologue_lines
from screening.cims.peaks.channels import Channel
from screening.cims.peaks.compositions import SAME_MASS, Compositions
from screening.cims.peaks.rows import Peak

# An isotopologue lies this many mass numbers from the monoisotopic ion, each within _DEFECT of 1 Da.
_STEPS, _DEFECT = np.arange(-10, 25), 0.0065


class Matches(NamedTuple):
    """One entry for each peak and each way to give it."""

    peak: NDArray[np.intp]
    formula: NDArray[np.intp]
    channel: NDArray[np.intp]
    ion: NDArray[np.object_]
    isotopologue: NDArray[np.object_]  # None for the monoisotopic ion
    abundance: NDArray[np.float64]  # relative to the ion's strongest isotopologue
    mz: NDArray[np.float64]
    main_peak_listed: NDArray[np.bool_]  # whether the strongest is among the peaks too


class _Lines(NamedTuple):
    peak: NDArray[np.intp]
    ion: NDArray[np.intp]
    mz: NDArray[np.float64]
    abundance: NDArray[np.float64]


def matches(
    peaks: Sequence[Peak], formulas: Sequence[str], masses: NDArray, channels: Sequence[Channel], ppm: float
) -> Matches:
    """A peak with a label matches that very ion. One without matches any within `ppm`."""
    sought = np.array([peak.label.mass if peak.label else peak.mz for peak in peaks if peak.label or peak.mz > 0])
    parts = []
    for number, channel in enumerate(channels):
        near = _within_reach(masses + channel.shift, sought, ppm)
        possible, ions = Compositions.of([formulas[each] for each in near.tolist()]).changed(channel)
        found = zip(_by_mass(peaks, ions, channel.charge, ppm), _by_label(peaks, ions, channel.charge), strict=True)
        peak, ion, mz, abundance = _Lines._make(map(np.concatenate, found))
        shift = mz + channel.charge * ELECTRON_MASS - ions.masses[ion]
        names = ions.formulas(ion) + ("+" if channel.charge > 0 else "-"), ions.isotopologues(ion, shift)
        listed = np.isin(ion, ion[abundance > 1 - 1e-9])
        parts.append((peak, near[possible][ion], np.full(len(ion), number), *names, abundance, mz, listed))
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def _within_reach(monoisotopic: NDArray, sought: NDArray, ppm: float) -> NDArray[np.intp]:
    """The ions whose patterns are worth computing."""
    order = monoisotopic.argsort()
    mz = (sought[:, None] - _STEPS).ravel()
    width = (sought[:, None] * ppm * 1.01e-6 + _DEFECT * np.abs(_STEPS) + 2 * ELECTRON_MASS).ravel()
    first, stop = (
        np.bincount(monoisotopic[order].searchsorted(end), minlength=len(order) + 1) for end in (mz - width, mz + width)
    )
    return order[np.cumsum(first - stop)[:-1] > 0]


def _by_mass(peaks: Sequence[Peak], ions: Compositions, charge: int, ppm: float) -> _Lines:
    numbers = np.array([number for number, peak in enumerate(peaks) if peak.mz > 0 and not peak.label], np.intp)
    measured = np.array([peaks[number].mz for number in numbers])
    numbers, measured = numbers[measured.argsort()], np.sort(measured)
    ion, mz, abundance = isotopologue_lines(ions.natural, charge)
    mz = mz + ions.other_masses[ion]
    first, stop = measured.searchsorted(mz * (1 - ppm * 1e-6)), measured.searchsorted(mz * (1 + ppm * 1e-6), "right")
    line = np.repeat(np.arange(len(mz)), stop - first)
    place = np.arange(len(line)) + (stop - np.cumsum(stop - first))[line]
    return _Lines(numbers[place], ion[line], mz[line], abundance[line])


def _by_label(peaks: Sequence[Peak], ions: Compositions, charge: int) -> _Lines:
    labels = {number: peak.label for number, peak in enumerate(peaks) if peak.label and peak.label.charge != -charge}
    found = []
    for (number, label), alike in zip(
        labels.items(), ions.with_elements([each.atoms for each in labels.values()]), strict=True
    ):
        for ion in alike:
            masses, abundances = isotopologues(ions.natural_formula(ion))
            for line in np.flatnonzero(abs(masses + ions.other_masses[ion] - label.mass) < SAME_MASS):
                found.append((number, ion, label.mass - charge * ELECTRON_MASS, abundances[line] / abundances.max()))
    peak, ion, mz, abundance = np.reshape(found, (-1, 4)).T
    return _Lines(peak.astype(np.intp), ion.astype(np.intp), mz, abundance)
