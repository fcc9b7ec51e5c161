"""Rebuild the shipped results: python -m screening.cross_sections.ab_initio RECIPE.toml OUT.jsonl

A species that OUT.jsonl already holds is not calculated again.
"""

import sys
import tomllib
from pathlib import Path

from screening.chem.structures import standardise
from screening.cross_sections.ab_initio import Settings
from screening.cross_sections.ab_initio.store import Results


def main(recipe: str, out: str) -> None:
    listed, results = tomllib.loads(Path(recipe).read_text()), Results(out)
    fragments: dict[str, dict] = {}
    for smiles in " ".join(listed["totals"].values()).split():
        energy, ions = listed["ionization-energies"].get(smiles), listed["thresholds"].get(smiles, "").split()
        results.fill([standardise(smiles).smiles], Settings(None, energy, tuple(ions)), fragments)


if __name__ == "__main__":
    main(*sys.argv[1:])
