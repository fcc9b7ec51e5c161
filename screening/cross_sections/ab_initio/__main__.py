"""Rebuild the shipped results: python -m screening.cross_sections.ab_initio RECIPE.toml OUT.jsonl

A species that OUT.jsonl already holds is not calculated again.
"""

import sys
from pathlib import Path

from screening.chem.structures import standardise
from screening.cross_sections.ab_initio import Settings
from screening.cross_sections.ab_initio.store import Results
from screening.formats.compounds import read_compounds
from screening.formats.recipes import read_toml


def main(recipe: str, out: str) -> None:
    listed, results = read_toml(recipe), Results(out)
    fragments: dict[str, dict] = {}
    tables = read_compounds(Path(recipe).parent / listed["species"])
    for smiles in [text for table in tables for text in table["input"].to_pylist()]:
        energy, ions = listed["ionization-energies"].get(smiles), listed["thresholds"].get(smiles, "").split()
        results.fill([standardise(smiles).smiles], Settings(None, energy, tuple(ions)), fragments)


if __name__ == "__main__":
    main(*sys.argv[1:])
