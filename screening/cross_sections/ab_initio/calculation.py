"""One molecule, from its SMILES to a result that JSON can hold."""

from collections.abc import MutableMapping
from typing import Any

from numpy.typing import ArrayLike, NDArray

from screening.cross_sections.ab_initio.settings import USUAL, Settings
from screening.cross_sections.beb import beb

Result = dict[str, Any]


def calculate(smiles: str, settings: Settings = USUAL, species: MutableMapping[str, dict] | None = None) -> Result:
    """The orbitals of a canonical SMILES and the thresholds asked for, or `Rejected`.

    `species` keeps the geometries and energies of fragments from one call to the next.
    """
    from screening.cross_sections.ab_initio.shells import shells
    from screening.cross_sections.ab_initio.states import ground_state

    molecule = ground_state(smiles, multiplicity=settings.multiplicity)
    binding, kinetic, occupation = shells(smiles, molecule, settings.ionization_energy_ev)
    found = []
    if settings.ions or settings.reactions:
        from screening.cross_sections.ab_initio.thresholds import thresholds

        found = thresholds(smiles, settings, {} if species is None else species)
    return {
        "smiles": smiles,
        "multiplicity": molecule.multiplicity,
        "ionization_energy_ev": binding[0],
        "binding_ev": binding,
        "kinetic_ev": kinetic,
        "occupation": occupation,
        "thresholds": found,
    }


def total(result: Result, energies: ArrayLike) -> NDArray:
    """The total cross section in Å²."""
    return beb(energies, result["binding_ev"], result["kinetic_ev"], result["occupation"])
