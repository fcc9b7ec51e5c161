"""The files that training is given, each known by its columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.training.molecules import in_range
from screening.cross_sections.notation import composition
from screening.errors import ScreeningError
from screening.formats.compounds import read_compounds
from screening.formats.measurements import number_column, read_frame, text_column
from screening.formats.text import letters
from screening.learning.folds import flat_smiles

EV_KJ_MOL = 96.48533
FEWEST_ROWS = 20
# The column that marks each kind of table, and the others that it needs.
_KINDS = {"ie_eV": (), "ae_eV": ("ion",), "dHf298_kJ_mol": ("formula", "charge")}


@dataclass(frozen=True)
class Tables:
    """SMILES are canonical and without stereochemistry, and energies are in eV."""

    ionization: pd.DataFrame  # smiles, energy, adiabatic
    appearance: pd.DataFrame  # smiles, counts, energy
    enthalpies: pd.DataFrame  # smiles (or null), counts, charge, energy, species
    compounds: list[list[str]]  # Each list's structures, unparsed.

    @property
    def derived_ionization(self) -> pd.DataFrame:
        """Adiabatic energies, from the enthalpies of molecules and their cations."""
        neutrals, cations = (self.enthalpies[self.enthalpies["charge"] == charge] for charge in (0, 1))
        lowest = [table.dropna(subset="species").groupby("species")["energy"].min() for table in (neutrals, cations)]
        structures = neutrals.dropna(subset=["smiles", "species"]).groupby("species")["smiles"].first()
        return pd.DataFrame({"smiles": structures, "energy": lowest[1] - lowest[0], "adiabatic": True}).dropna()


def read_tables(files: Iterable[str | Path]) -> Tables:
    """Rows that cannot be used are left out: other elements, limits in place of values, ions that are no fragment."""
    found: dict[str, list[pd.DataFrame]] = {kind: [] for kind in _KINDS}
    compounds = []
    for file in files:
        table = read_frame(file)
        kind = next((kind for kind in _KINDS if letters(kind) in table), None)
        if kind is None:
            compounds.append(table["input"].dropna().tolist())
            continue
        if missing := [column for column in _KINDS[kind] if column not in table]:
            raise ScreeningError(f"{file} has {kind} but no column {missing[0]}: add it.")
        table["energy"] = number_column(table, kind, file)
        if "charge" in _KINDS[kind]:
            table["charge"] = number_column(table, "charge", file)
        found[kind].append(table.dropna(subset="energy").assign(smiles=_structures))
    if missing := [kind for kind, tables in found.items() if not tables]:
        raise ScreeningError(f"No file has a column {missing[0]}: give a table of each of {', '.join(_KINDS)}.")
    ionization, appearance, enthalpies = (pd.concat(tables, ignore_index=True) for tables in found.values())
    tables = Tables(_ionization(ionization), _appearance(appearance), _enthalpies(enthalpies), compounds)
    charges, with_structure = tables.enthalpies["charge"], tables.enthalpies["smiles"].notna()
    for name, count in (
        ("ionization energies", len(tables.ionization)),
        ("appearance energies", len(tables.appearance)),
        ("enthalpies of neutrals with a structure", ((charges == 0) & with_structure).sum()),
        ("enthalpies of cations", (charges == 1).sum()),
    ):
        if count < FEWEST_ROWS:
            raise ScreeningError(f"The tables hold only {count} usable {name}: give {FEWEST_ROWS} or more.")
    return tables


def molecules_in(files: Iterable[str | Path]) -> set[str]:
    texts = {text for file in files for table in read_compounds(file) for text in table["input"].to_pylist()}
    return set(in_range(map(flat_smiles, texts)))


def _ionization(table: pd.DataFrame) -> pd.DataFrame:
    """A value counts as vertical only if its kind says so: evaluations recommend adiabatic ones."""
    adiabatic = ~text_column(table, "kind").str.contains("vertical", case=False)
    return table.assign(adiabatic=adiabatic).dropna(subset="smiles")[["smiles", "energy", "adiabatic"]]


def _appearance(table: pd.DataFrame) -> pd.DataFrame:
    # A bracket after the formula names the ion's isomer.
    ions = text_column(table, "ion").str.normalize("NFKC").str.replace(r" ?\^?\+(\[.*)?$", "", regex=True)
    table = table.assign(counts=ions.map(_counts))[text_column(table, "qualifier").isin(["", "~"])]
    table = table.dropna(subset=["smiles", "counts"])
    lost = Graphs.from_smiles(table["smiles"].tolist()).counts - stacked(table["counts"])
    fragments = table[(lost >= 0).all(axis=1) & lost.any(axis=1)]
    return fragments.groupby(["smiles", "counts"], as_index=False)["energy"].min()


def _enthalpies(table: pd.DataFrame) -> pd.DataFrame:
    # ATcT writes a species as "CH3OH (g)" and its cation as "[CH3OH]+ (g)".
    species = text_column(table, "formularaw").str.extract(r"^\[?(.*?)(?:]\+)? \(g", expand=False)
    table = table.assign(
        counts=text_column(table, "formula").map(_counts),
        energy=table["energy"] / EV_KJ_MOL,
        species=species,
    )
    # A van der Waals complex is not a molecule of that formula.
    table = table[table["charge"].isin([0, 1]) & ~text_column(table, "state").str.contains("vdW")].dropna(
        subset="counts"
    )
    return table[["smiles", "counts", "charge", "energy", "species"]]


def stacked(counts: pd.Series) -> NDArray[np.int64]:
    return np.array(counts.tolist(), np.int64).reshape(-1, len(ELEMENTS))


def _structures(table: pd.DataFrame) -> pd.Series:
    canonical = table["input"].map(cache(flat_smiles), na_action="ignore")
    return canonical.where(canonical.isin(in_range(canonical.dropna())))


def _counts(formula: str) -> tuple[int, ...] | None:
    atoms = composition(formula)
    return tuple(atoms[symbol] for symbol in ELEMENTS) if atoms and atoms.keys() <= set(ELEMENTS) else None
