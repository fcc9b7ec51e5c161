"""Reference curves from tables with the columns smiles, energy_eV and sigma_A2."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from screening.api.cross_sections.labels import TOTAL
from screening.chem.formulas import atoms_of
from screening.chem.structures import standardise
from screening.cross_sections.grid import REFERENCE_EV
from screening.cross_sections.notation import customary, read_ion, stored_form
from screening.errors import Rejected, ScreeningError
from screening.formats.measurements import number_column, read_frame, text_column
from screening.formats.text import excerpt, letters

MEASURED, BEB = "measured", "BEB"
_NEEDED = ["energy_eV", "sigma_A2"]
_OVERLAPS = "sum of"  # The label of a curve that repeats others of its dataset.


@dataclass(frozen=True)
class Reference:
    kind: str
    smiles: str
    target: str
    elements: set[str]
    dataset: str
    ion: str
    energies: NDArray[np.float64]
    sigma: NDArray[np.float64]
    share: float = np.nan  # Of a partial curve, in the sum of its dataset's at 70 eV.

    def at(self, energies: ArrayLike) -> NDArray[np.float64]:
        """NaN outside its range."""
        return np.interp(np.asarray(energies), self.energies, self.sigma, left=np.nan, right=np.nan)


def read_references(sources: list[str | Path]) -> list[Reference]:
    """Of neutral molecules. A column `ion` marks partial curves, and a column `model` computed ones."""
    references: list[Reference] = []
    for source in sources:
        folder = Path(source).expanduser()
        for file in sorted(folder.glob("*curves*.csv")) if folder.is_dir() else [source]:
            references.extend(_references(file))
    if not references:
        raise ScreeningError("There are no curves to compare with: give CSV files, or a folder with *curves*.csv.")
    return references


def _points_in(file: str | Path) -> pd.DataFrame:
    table = read_frame(file).dropna(subset="input")
    if not all(letters(name) in table for name in _NEEDED):
        raise ScreeningError(f"{file} holds no curves: it needs the columns smiles, energy_eV and sigma_A2.")
    ions = text_column(table, "ion")
    table = table.assign(
        **{name: number_column(table, name, file) for name in _NEEDED},
        dataset=text_column(table, "dataset").replace("", Path(file).stem),
        ion=ions.mask(ions.str.lower().isin(["", TOTAL]), TOTAL),
    )
    # A gross total counts a doubly charged ion twice, and is given beside the counting one.
    repeats = text_column(table, "quantity").str.contains("gross", case=False) | ions.str.startswith(_OVERLAPS)
    return table[~repeats].dropna(subset=_NEEDED)


def _references(file: str | Path) -> Iterator[Reference]:
    table = _points_in(file)
    for (text, dataset), points in table.groupby(["input", "dataset"], sort=False):
        try:
            structure = standardise(text)
        except Rejected as reason:
            if str(reason).startswith("invalid"):
                raise ScreeningError(f"{file} has the structure {excerpt(text)} ({reason}). Correct it.") from None
            continue  # The tables have cations too.
        if structure.notes:  # H3O+ would be taken for water.
            continue
        elements = {symbol for symbol, _ in atoms_of(structure.formula)}
        kind = BEB if "model" in table else MEASURED
        own = [
            Reference(kind, structure.smiles, customary(structure.formula), elements, dataset, ion, *_columns(curve))
            for ion, curve in points.groupby("ion", sort=False)
        ]
        whole = np.nansum([each.at(REFERENCE_EV) for each in own if each.ion != TOTAL])
        for each in own:
            if each.ion == TOTAL:
                yield each
            elif ion := _singly_charged(each.ion):
                yield replace(each, ion=ion, share=float(each.at(REFERENCE_EV) / whole) if whole else np.nan)


def _columns(curve: pd.DataFrame) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    curve = curve.sort_values("energy_eV")
    return curve["energy_eV"].to_numpy(), curve["sigma_A2"].to_numpy()


def _singly_charged(label: str) -> str | None:
    try:
        return f"{customary(stored_form(read_ion(label)))}+"
    except ValueError:
        return None
