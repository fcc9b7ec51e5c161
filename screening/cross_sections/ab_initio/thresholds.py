"""Appearance thresholds by equation 5 of Lemishko et al. 2025: D = E(A+) + E(B) - E(AB+) + IP."""

from collections import Counter
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

from rdkit import Chem

from screening.chem.structures import read_molecule
from screening.cross_sections.ab_initio.fragments import Fragments
from screening.cross_sections.ab_initio.settings import Settings
from screening.cross_sections.ab_initio.species import Species
from screening.cross_sections.notation import read_ion, read_reaction, stored_form, written_products
from screening.errors import Rejected
from screening.quantum import coupled_cluster

MOST_ATOMS = 12  # Without hydrogens.
MOST_FUNCTIONS = 100  # For CCSD(T). C2F5 has 98.


def thresholds(smiles: str, settings: Settings, kept: MutableMapping[str, dict]) -> list[dict[str, Any]]:
    """From the lowest up. A reaction that fails is `Rejected`; an ion that fails is left out."""
    drawn = read_molecule(smiles)
    whole = Counter(atom.GetSymbol() for atom in Chem.AddHs(drawn).GetAtoms())
    given, wanted = _asked(settings, whole)
    if drawn.GetNumHeavyAtoms() > MOST_ATOMS:
        if given:
            raise Rejected(f"too large: over {MOST_ATOMS} atoms besides hydrogen, for ab initio thresholds")
        return []
    if not (given or wanted):
        return []

    # With a computed IP, E(AB+) cancels and leaves E(AB).
    neutral = Species(smiles, 0, kept, settings.multiplicity)
    parent = neutral if settings.ionization_energy_ev is None else Species(smiles, 1, kept)
    level = "CCSD(T)" if coupled_cluster.size(parent.start) <= MOST_FUNCTIONS else "DFT"
    origin = parent.energy(level) - (settings.ionization_energy_ev or 0)
    fragments = Fragments(drawn, kept)

    def threshold(ion: str, neutrals: tuple[str, ...]) -> dict[str, Any]:
        products = [fragments.lowest(ion, 1), *(fragments.lowest(formula, 0) for formula in neutrals)]
        energy = sum(species.energy(level) for species in products) - origin
        written = written_products(list(map(read_ion, neutrals)))
        return {"ion": ion, "energy_ev": round(energy, 2), "products": written, "level": level}

    found = [threshold(ion, neutrals) for ion, neutrals in given.items()]
    for ion in wanted:
        with suppress(Rejected):
            found.append(threshold(ion, fragments.neutrals(stored_form(whole - read_ion(ion)))))
    return sorted(found, key=lambda each: each["energy_ev"])


def _asked(settings: Settings, whole: Counter[str]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The neutrals of each ion that has a reaction, and the other fragment ions."""
    try:
        reactions = list(map(read_reaction, settings.reactions))
        ions = list(map(read_ion, settings.ions))
    except ValueError as error:
        raise Rejected(f"invalid reaction: {error}") from None
    for text, (ion, neutrals) in zip(settings.reactions, reactions, strict=True):
        if sum(neutrals, ion) != whole:
            raise Rejected(f"invalid reaction: {text} does not add up to {stored_form(whole)}")
    given = {stored_form(ion): tuple(map(stored_form, neutrals)) for ion, neutrals in reactions if neutrals}
    return given, sorted({stored_form(ion) for ion in ions if ion < whole} - given.keys())
