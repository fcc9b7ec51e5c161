"""Structural formulas, drawn by RDKit."""

import io
import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rdkit.Chem.Draw import rdMolDraw2D

from screening.chem.structures import read_molecule
from screening.errors import Rejected

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ATOMS = 300  # More are a smudge, and slow to lay out.
_LONGEST = 3000
# What an image does without. A report holds a thousand of them.
_NEEDLESS = re.compile(r" class='[^']*'|fill-rule:evenodd;|stroke-(linecap:butt;|linejoin:miter;|opacity:1)")


@lru_cache(maxsize=4096)
def structure_svg(smiles: str | None, width: int = 220, height: int = 150) -> str:
    return _NEEDLESS.sub("", _drawn(rdMolDraw2D.MolDraw2DSVG(width, height), smiles, 24))


def draw_structure(axes: "Axes", smiles: str | None) -> None:
    from matplotlib.image import imread

    axes.imshow(imread(io.BytesIO(_drawn(rdMolDraw2D.MolDraw2DCairo(600, 500), smiles, 72))))
    axes.set_axis_off()


def _drawn(drawer: Any, smiles: str | None, bond_length: int) -> Any:
    """Blank if there is nothing to draw."""
    options = drawer.drawOptions()
    options.clearBackground, options.fixedBondLength, options.bondLineWidth = False, bond_length, bond_length / 16
    options.minFontSize, options.maxFontSize, options.baseFontSize = bond_length // 3, -1, 0.75
    options.updateAtomPalette({9: (0, 0.55, 0.45), 16: (0.7, 0.55, 0), 17: (0, 0.55, 0)})  # legible on white
    with suppress(Rejected):
        molecule = read_molecule(smiles if smiles and len(smiles) <= _LONGEST else "")
        if 0 < molecule.GetNumAtoms() <= _MOST_ATOMS:
            for atom in molecule.GetAtoms():
                if atom.GetNumRadicalElectrons() and atom.GetSymbol() == "C":  # On a bare corner, the dot is lost.
                    hydrogens = {0: "", 1: "H"}.get(count := atom.GetTotalNumHs(), f"H<sub>{count}</sub>")
                    options.atomLabels[atom.GetIdx()] = f"C{hydrogens}"
            drawer.DrawMolecule(molecule)
    drawer.FinishDrawing()
    return drawer.GetDrawingText()
