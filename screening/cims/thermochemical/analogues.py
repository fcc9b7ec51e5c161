"""Closed-shell stand-ins for radicals, whose ions GFN2-xTB gets wrong."""

import re

import numpy as np

from screening.chem.graphs import Graphs

_ATOM = re.compile(r"(?:\[[^\]]+\]|Cl|Br|[A-Za-z])(?:[-=#:/\\]?(?:\d|%\d\d))*")
_BRACKET = re.compile(r"\[(\d*[A-Za-z][a-z]?)@*(H\d*)?([^\]]*)\]")
_POLAR = (7, 8, 9, 16, 17, 35, 53)


def closed_shell(graphs: Graphs, methyl: bool) -> list[str]:
    """Each molecule's SMILES, with a hydrogen on each unpaired electron.

    With `methyl`, a polar atom gets a methyl group instead. A hydrogen there would be the most acidic one and the best
    donor to an anion, and the radical has neither: ROO is far more like ROOCH3 than like ROOH.
    """
    smiles = list(graphs.smiles)
    for atom in np.flatnonzero(graphs.radicals)[::-1].tolist():
        molecule, unpaired = graphs.atom_molecule[atom], int(graphs.radicals[atom])
        text = smiles[molecule]
        token = list(_ATOM.finditer(text))[atom - graphs.atom_start[molecule]]
        if methyl and graphs.element[atom] in _POLAR:
            capped = token[0] + "(C)" * unpaired
        else:
            capped = _BRACKET.sub(rf"[\1H{graphs.hydrogens[atom] + unpaired}\3]", token[0])
        smiles[molecule] = text[: token.start()] + capped + text[token.end() :]
    return smiles
