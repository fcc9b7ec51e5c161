"""Which ab initio calculation each molecule needs."""

from collections.abc import Mapping

from screening.cross_sections.ab_initio import Settings
from screening.cross_sections.notation import composition
from screening.cross_sections.species import AB_INITIO, Given

# A threshold takes minutes, so the minor ions keep their estimates.
SMALLEST_RATIO = 0.01
MOST_IONS = 12


def settings_for(method: str, predicted: Mapping[str, float], given: Given) -> Settings:
    if method != AB_INITIO:
        return Settings(given.multiplicity, given.ionization_energy)
    ratios = given.own_ratios(predicted) or {ion: share for ion, share in predicted.items() if share >= SMALLEST_RATIO}
    ions = sorted(ratios, key=ratios.__getitem__, reverse=True)[:MOST_IONS]
    if len(ions) > 1 and any("H" in (composition(ion) or ()) for ion in ions):
        ions.append("H")
    return Settings(
        given.multiplicity,
        given.ionization_energy,
        tuple(sorted(set(ions) - given.thresholds.keys() - given.products.keys())),
        tuple(f"{ion}+ + {rest}" for ion, rest in given.products.items() if ion not in given.thresholds),
    )
