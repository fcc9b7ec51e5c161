"""Semi-empirical ionization energies, which are cheap enough for molecules too large for the ab initio labels."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from screening.chem.conformers import geometry
from screening.errors import Rejected
from screening.quantum import xtb
from screening.quantum.ipea import RoughIonization, rough_ionization
from screening.quantum.molecule import Molecule

COLUMNS = list(RoughIonization._fields)
# Force fields misshape small radicals and hypervalent molecules, and these are quick to relax.
_MOST_ATOMS_TO_RELAX = 14


def rough_labels(smiles: Sequence[str], cache: Path, progress: Callable[[int, int], None]) -> pd.DataFrame:
    """COLUMNS by SMILES, without the failures. Each new calculation adds a line to the cache, a failure too."""
    known = set(read_rough(cache).index)
    missing = [text for text in dict.fromkeys(smiles) if text not in known]
    for done, text in enumerate(missing, 1):
        try:
            cells = [f"{energy:.3f}" for energy in _calculate(text)]
        except Rejected:
            cells = [""] * len(COLUMNS)
        with cache.open("a") as file:
            file.write(",".join([text, *cells]) + "\n")
        progress(done, len(missing))
    return read_rough(cache).reindex(list(dict.fromkeys(smiles))).dropna()


def read_rough(cache: Path) -> pd.DataFrame:
    if not cache.exists():
        cache.write_text(",".join(["smiles", *COLUMNS]) + "\n")
    return pd.read_csv(cache, index_col="smiles", keep_default_na=False, na_values=[""])


def _calculate(smiles: str) -> RoughIonization:
    molecule = Molecule(*geometry(smiles))
    if 1 < len(molecule.numbers) <= _MOST_ATOMS_TO_RELAX:
        molecule = xtb.optimise(molecule._replace(multiplicity=1 + molecule.electrons % 2), most_steps=12).molecule
    return rough_ionization(molecule)
