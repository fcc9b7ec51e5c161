"""A compound's total and partial ionization cross sections, as in figures 7 and 8 of Lemishko et al. (2025)."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow.compute as pc

from screening.api.cross_sections.reading import read_curves
from screening.cross_sections.partials import CONSERVING
from screening.report.style import COLOURS, FAINT, INK, tidy
from screening.report.wording import subscripted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from screening.api.views import Results

_TRUSTED_EV = 100
_TICKS_EV = (5, 10, 20, 50, 100, 200, 500, 1000)


def draw_curves(axes: "Axes", results: "Results", row: int) -> None:
    """The total and its strongest channels. Nothing is drawn for a compound without a total."""
    own = replace(results, compounds=results.compounds.filter(pc.equal(results.compounds["row"], row)))
    for compound in read_curves(own, CONSERVING):
        total = compound.total
        axes.plot(total.energies, total.sigma, color=INK, linewidth=2, label="total")
        strongest = sorted(compound.channels, key=lambda curve: -curve.at_70ev)
        for curve, colour in zip(strongest, COLOURS, strict=False):
            label = subscripted(curve.ion) + (" (estimated)" if curve.note else "")
            axes.plot(curve.energies, curve.sigma, "--" if curve.note else "-", color=colour, label=label)
        if weaker := strongest[len(COLOURS) :]:
            axes.plot([], [], " ", label=f"{len(weaker)} weaker")
        for curve in compound.missing:
            axes.plot([], [], " ", label=f"{subscripted(curve.ion)} missing")
        axes.axvspan(_TRUSTED_EV, total.energies[-1], color=FAINT, alpha=0.12, linewidth=0)
        axes.set(xscale="log", xlabel="Electron energy (eV). Shaded: multiple ionization matters, and is left out")
        axes.set_xticks(_TICKS_EV, map(str, _TICKS_EV))
        axes.minorticks_off()
        axes.set(xlim=(0.85 * total.threshold, total.energies[-1]), ylim=(0, None), ylabel="Cross section (Å²)")
        axes.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
        tidy(axes)
