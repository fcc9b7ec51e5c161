"""Each compound's curves, computed from its stored total, branching ratios and thresholds."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.cross_sections.grid import ENERGIES_EV, REFERENCE_EV, total_at
from screening.cross_sections.notation import customary
from screening.cross_sections.partials import partials

if TYPE_CHECKING:
    from screening.api.views import Results

TOTAL, PARTIAL = "total", "partial"
_NAMED = 5
_DIGITS = 4  # Of a threshold, which drops what 32-bit storage added to it.

log = logging.getLogger("screening")


class Curve(NamedTuple):
    ion: str  # Such as NH2+, or TOTAL.
    threshold: float
    energies: NDArray[np.float64]  # In eV, from the threshold on. Empty for a missing channel.
    sigma: NDArray[np.float64]  # In Å².
    products: str | None = None
    note: str | None = None

    @property
    def at_70ev(self) -> float:
        return float(np.interp(REFERENCE_EV, self.energies, self.sigma))


class Curves(NamedTuple):
    row: int
    id: str
    name: str | None
    smiles: str
    target: str  # The formula as solver files have it.
    origins: list[str]
    cautions: list[str]
    total: Curve
    channels: list[Curve]  # In order of threshold. They share their energies, so that they add up between points too.
    missing: list[Curve]

    @property
    def remarks(self) -> list[str]:
        return self.origins + self.cautions


def read_curves(results: "Results", form: str | None) -> Iterator[Curves]:
    """Of every compound that has a total, with its channels unless `form` is None."""
    described = results.joined("cross-sections", ["row", "id", "name", "smiles", "formula"])
    if not len(described):
        return
    stored = results.array("cross-sections", described["row"].to_numpy()).astype(float)
    if form:
        channels, spectra = results.table("channels"), results.table("spectra")
        owners = channels["row"].to_numpy()
        unfamiliar = dict(zip(spectra["row"].to_pylist(), spectra["outside_domain"].to_pylist(), strict=True))
    for compound, curve in zip(described.to_pylist(), stored, strict=True):
        row, onset = compound["row"], round(compound["ionization_energy_ev"], _DIGITS)
        energies = np.append(onset, ENERGIES_EV[onset < ENERGIES_EV])
        total = Curve(TOTAL, onset, energies, total_at(energies, curve, onset))
        origins, cautions, own = [f"BEB total by the {compound['method']} method"], [], []
        if compound["outside_domain"]:
            cautions.append(f"total outside the training domain: {compound['outside_domain']}")
        if form and compound["ratios_from"]:
            start, stop = np.searchsorted(owners, [row, row + 1])
            own = _channels(channels[start:stop].to_pylist(), compound, total, curve, form)
            if compound["ratios_from"] != "atom":
                origins.append(f"{form} partials from the {compound['ratios_from']}")
            if compound["ratios_from"] == "predicted spectrum" and unfamiliar.get(row):
                cautions.append(f"spectrum outside the training domain: {unfamiliar[row]}")
        yield Curves(
            *(row, compound["id"], compound["name"], compound["smiles"], customary(compound["formula"])),
            origins,
            cautions,
            total,
            [each for each in own if len(each.energies)],
            [each for each in own if not len(each.energies)],
        )


def _channels(
    channels: list[dict[str, Any]], compound: dict[str, Any], total: Curve, stored: NDArray, form: str
) -> list[Curve]:
    channels.sort(key=lambda channel: channel["appearance_energy_ev"])
    thresholds = np.array([channel["appearance_energy_ev"] for channel in channels]).round(_DIGITS)
    ratios = np.array([channel["branching_ratio"] for channel in channels], float)
    known = ~np.isnan(ratios)
    energies = np.union1d(total.energies, thresholds[known])
    lines = iter(partials(energies, stored, total.threshold, ratios[known], thresholds[known], form))
    curves = []
    for channel, threshold, is_known in zip(channels, thresholds.tolist(), known, strict=True):
        start = int(np.searchsorted(energies, threshold)) if is_known else len(energies)
        sigma, note = next(lines)[start:] if is_known else np.empty(0), None
        if not is_known:
            note = "missing: the spectrum says nothing of it"
        elif (
            channel["formula"] == "H"
            and compound["ratios_from"] == "predicted spectrum"
            and compound["formula"] != "H2"
        ):
            note = "estimated: spectra seldom record it"
        ion = f"{customary(channel['formula'])}+"
        curves.append(Curve(ion, threshold, energies[start:], sigma, channel["products"], note))
    return curves


@contextmanager
def warning_of_omissions(form: str | None) -> Iterator[Callable[[Curves], bool]]:
    """A test of whether a compound has the curves asked for. Those that fail it are named at the end."""
    named, count = list[str](), 0

    def has_curves(compound: Curves) -> bool:
        nonlocal count
        if not form or compound.channels:
            return True
        count += 1
        if len(named) < _NAMED:
            named.append(compound.target)
        return False

    yield has_curves
    if count:
        more = f" and {count - len(named):,} more" if count > len(named) else ""
        log.warning(
            f"Left out, having a total but no spectrum to share it by: {', '.join(named)}{more}. "
            "Export the totals, or give their spectra with --species."
        )
