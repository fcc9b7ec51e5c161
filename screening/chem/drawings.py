"""What a molblock or a CXSMILES may say beside its atoms and bonds, and RDKit leaves out of the SMILES."""

import re

from rdkit import Chem

from screening.errors import Rejected

_POLYMERS = {"SRU", "COP", "MER", "CRO", "GRA", "MOD", "ANY"}  # Kinds of S-group.


def check_drawing(molecule: Chem.Mol) -> None:
    """Or a polymer would pass for its monomer, and a carbon with the label OMe for a methyl group."""
    kinds = {group.GetProp("TYPE") for group in Chem.GetMolSubstanceGroups(molecule)}
    if kinds & _POLYMERS or molecule.HasProp("_molLinkNodes"):
        raise Rejected("not one definite structure: it has a repeating unit")
    for atom in molecule.GetAtoms():
        if (alias := Chem.GetAtomAlias(atom).strip()) and not _names_only(atom, alias):
            raise Rejected(f"not one definite structure: draw the atoms of {alias}, which is only a label")


def _names_only(atom: Chem.Atom, alias: str) -> bool:
    """With its hydrogens, as H3C does, or by a number, as C12 does. C2H5 and a terminal N3 stand for more."""
    symbol, plain = atom.GetSymbol(), re.sub(r"[\W_]", "", alias)
    is_azide = plain == "N3" and atom.GetDegree() == 1 and atom.GetTotalNumHs() == 2
    return bool(re.fullmatch(rf"H\d?{symbol}|{symbol}H\d?|({symbol})?\d*", plain)) and not is_azide
