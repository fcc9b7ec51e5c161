"""What a molblock or a CXSMILES may say beside its atoms and bonds, and RDKit leaves out of the SMILES."""

import re

from rdkit import Chem

from screening.errors import Rejected

_POLYMERS = {"SRU", "COP", "MER", "CRO", "GRA", "MOD", "ANY"}  # Kinds of S-group.
_NOT_A_SYMBOL = re.compile(r"H(?![a-z])|[\W\d_]")


def check_drawing(molecule: Chem.Mol) -> None:
    """Or a polymer would pass for its monomer, and a carbon with the label OMe for a methyl group."""
    kinds = {group.GetProp("TYPE") for group in Chem.GetMolSubstanceGroups(molecule)}
    if kinds & _POLYMERS or molecule.HasProp("_molLinkNodes"):
        raise Rejected("not one definite structure: it has a repeating unit")
    for atom in molecule.GetAtoms():
        alias = Chem.GetAtomAlias(atom)
        if _NOT_A_SYMBOL.sub("", alias) not in ("", atom.GetSymbol()):
            raise Rejected(f"not one definite structure: draw the atoms of {alias.strip()}, which is only a label")
