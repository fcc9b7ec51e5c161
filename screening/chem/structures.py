"""From a user's SMILES, InChI or molblock to one neutral molecule and its identifiers."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rdkit import Chem, rdBase
from rdkit.Chem import rdinchi, rdMolDescriptors
from rdkit.Chem.MolStandardize import rdMolStandardize

from screening.chem.drawings import check_drawing
from screening.chem.parents import STEREO_MARK, Parent, Spelled, parent_of, read_part
from screening.errors import Rejected

MOST_ATOMS = 1_000
LONGEST_LINE_NOTATION = 10_000
LONGEST_MOLBLOCK = 500_000
_ABREAST = 64  # More molecules than this would crowd the cache themselves.

# Otherwise "C C O" would be read as methane with a name.
_NO_NAME = Chem.SmilesParserParams()
_NO_NAME.parseName = False
_NOT_SMILES = re.compile(r"\.[])]|\.$|^CH\d")  # As in GECKO-A's CH3CO(OO.).
_DOTTED = re.compile(r"[!-\-/-~]+(\.[!-\-/-~]+)+")  # Printable ASCII between dots.
_FORMULA = re.compile(r"(c-)?([A-Z][a-z]?([2-9]|[1-9]\d+)?)+")  # A count of 1 is an unclosed ring.
_ANNOTATED = re.compile(r"\||\n(A  |M  STY|M  LIN|M  V30 (BEGIN SGROUP|LINKNODE))")
_ATOM_MAP = re.compile(r":\d+]")

_MULTIPLY_BONDED_HALOGEN = Chem.MolFromSmarts("[F,Cl,Br,I;D1]=,#[B,C,Si,Ge]")
# Fluorides such as ClF3, BrF5, IF7, ClO3F and KrF2: real gases that RDKit's table of valences lacks.
_HYPERVALENT = Chem.MolFromSmarts("[$([Cl,Br,I;v3,v5,v7]),$([Kr;v2]);+0;$(*F);!$(*~[!F;!$(O=*)])]")
_ALL_BUT_VALENCES = Chem.SanitizeFlags.SANITIZE_ALL ^ Chem.SanitizeFlags.SANITIZE_PROPERTIES
_DIOXIDE_RADICAL = re.compile(r"O=\[?(N|Cl)]?=O|\[?(N|Cl)]?\(=O\)=O")  # As databases draw NO2 and ClO2.
# Databases draw TiCl4 and WF6 as ions, but with a charge of four or more a halide is a molecule.
_HALIDES = re.compile(r"(?:\[(?:F|Cl|Br|I)-]\.)*\[([A-Z][a-z]?)\+([4-6])](?:\.\[(?:F|Cl|Br|I)-])*")
_TO_AMIDE = rdMolStandardize.NormalizerFromData(
    "amide\t[O,S;H1:1]-[C:2]=[N;+0;!$(N-O):3]>>[*;H0:1]=[C:2]-[N:3]", rdMolStandardize.CleanupParameters()
)
_TAUTOMERS = rdMolStandardize.TautomerEnumerator()
_TAUTOMERS.SetMaxTautomers(100)
_TAUTOMERS.SetRemoveSp3Stereo(False)
_TAUTOMERS.SetRemoveBondStereo(False)


class Structure(NamedTuple):
    smiles: str
    inchikey: str | None
    formula: str
    exact_mass: float
    notes: str | None


def standardise(text: str | None) -> Structure:
    """Raise `Rejected` if the text does not describe one neutral molecule, a salt or a solvate of one."""
    (structure,) = standardise_each([text])
    if isinstance(structure, Rejected):
        raise structure
    return structure


def standardise_each(texts: Sequence[str | None]) -> list[Structure | Rejected]:
    with rdBase.BlockLogs():
        return [each for first in range(0, len(texts), _ABREAST) for each in _abreast(texts[first : first + _ABREAST])]


def _abreast(texts: Sequence[str | None]) -> list[Structure | Rejected]:
    """All take one step before any takes the next, so that RDKit's code for it stays in the processor's cache."""
    items: list[Any] = list(texts)
    steps: list[Callable[[Any], Any]] = [_read, _spelled, _definite, parent_of, _keyed, _described]
    for step in steps:
        for place, item in enumerate(items):
            try:
                items[place] = item if isinstance(item, Rejected) else step(item)
            except Rejected as reason:
                items[place] = reason.with_traceback(None)
    return items


def _read(text: str | None) -> Chem.Mol | list[Spelled]:
    """A salt's parts are read apart if each is a SMILES by itself, which spares reading the parent twice."""
    if text and "." in text and len(text) <= MOST_ATOMS and _DOTTED.fullmatch(text):
        parts = [read_part(each) for each in text.split(".")]
        if all(parts):
            return [part for part in parts if part]
    if (molecule := _parse(text or "")).GetNumAtoms() > MOST_ATOMS:
        raise Rejected(f"too large: over {MOST_ATOMS:,} atoms")
    if text and _ANNOTATED.search(text):
        check_drawing(molecule)
    return molecule


def _spelled(read: Chem.Mol | list[Spelled]) -> list[Spelled]:
    return read if isinstance(read, list) else [Spelled.of(read)]


def _definite(pieces: list[Spelled]) -> list[Spelled]:
    smiles = ".".join(piece.smiles for piece in pieces)
    if not smiles:
        raise Rejected("no structure")
    if "*" in smiles or "~" in smiles:
        raise Rejected("not one definite structure: it has a wildcard atom or bond")
    if _ATOM_MAP.search(smiles):
        return _definite([Spelled.of(_parse(_ATOM_MAP.sub("]", smiles)))])
    if ":" in smiles:  # As converters from MOL2 draw a carboxylate. RDKit would miscount its hydrogens.
        raise Rejected("not one definite structure: it has an aromatic bond outside an aromatic ring")
    if smiles == "[HH]":
        return [Spelled(_parse("[H][H]"), "[H][H]")]
    if "." in smiles and (salt := _HALIDES.fullmatch(smiles)) and smiles.count("-") == int(salt[2]):
        halides = "".join(f"({halide})" for halide in re.findall(r"(\w+)-", smiles))
        return [Spelled.of(_parse(f"[{salt[1]}]{halides}"))]
    return pieces


def _keyed(parent: Parent) -> tuple[Parent, str]:
    # Where no geometry is stated, the standard key is the same without looking for any.
    options = "-AuxNone" if STEREO_MARK.search(parent.smiles) else "-AuxNone -SNon"
    return parent, rdinchi.MolToInchiKey(parent.molecule, options)


def _described(keyed: tuple[Parent, str]) -> Structure:
    (molecule, smiles, notes), inchikey = keyed
    return Structure(
        smiles,
        inchikey or None,
        rdMolDescriptors.CalcMolFormula(molecule, separateIsotopes=True),
        round(round(rdMolDescriptors.CalcExactMolWt(molecule), 10), 6),  # Or atom order would break a tie.
        "; ".join(notes) or None,
    )


def read_molecule(smiles: str) -> Chem.Mol:
    """The molecule of a SMILES that `standardise` gave. RDKit's own reader refuses a few of those, such as ClF3."""
    with rdBase.BlockLogs():
        return _checked(
            Chem.MolFromSmiles(smiles) or _hypervalent(Chem.MolFromSmiles(smiles, sanitize=False)), "SMILES"
        )


def _hypervalent(drawn: Chem.Mol | None) -> Chem.Mol | None:
    """The molecule, if all that RDKit finds wrong with it is the valence of such an atom."""
    if drawn is None:
        return None
    drawn.UpdatePropertyCache(strict=False)
    allowed = {atom for (atom,) in drawn.GetSubstructMatches(_HYPERVALENT)}
    if not allowed or not all(
        problem.GetType() == "AtomValenceException" and problem.GetAtomIdx() in allowed
        for problem in Chem.DetectChemistryProblems(drawn)
    ):
        return None
    Chem.SanitizeMol(drawn, _ALL_BUT_VALENCES)
    molecule = Chem.RemoveHs(drawn, sanitize=False)
    Chem.GetSymmSSSR(molecule)  # Removing hydrogens forgets the rings.
    return molecule


def _parse(text: str) -> Chem.Mol:
    line = text.strip()
    is_molblock = "M  END" in text
    longest = LONGEST_MOLBLOCK if is_molblock else LONGEST_LINE_NOTATION
    if len(text) > longest:
        raise Rejected(f"too large: over {longest:,} characters")
    if is_molblock:
        molecule = Chem.MolFromMolBlock(text) or _hypervalent(Chem.MolFromMolBlock(text, sanitize=False))
        return _checked(molecule, "molblock")
    if line[:6].lower() == "inchi=":
        return _from_inchi("InChI=" + line[6:])
    # RDKit stops at the first character outside ASCII and keeps what it has read.
    if not line.isascii() or "\n" in line:
        raise Rejected("invalid SMILES: it has characters that SMILES does not use")
    if dioxide := _DIOXIDE_RADICAL.fullmatch(line):
        line = f"[O]{dioxide[1] or dioxide[2]}=O"
    molecule = Chem.MolFromSmiles(line, _NO_NAME)
    if molecule is None and " " not in line and (drawn := Chem.MolFromSmiles(line, sanitize=False)):
        if molecule := _hypervalent(drawn):
            return molecule
        for problem in Chem.DetectChemistryProblems(drawn):
            raise Rejected(f"invalid SMILES: {' '.join(problem.Message().split())}")
    if molecule is None and _FORMULA.fullmatch(line):
        raise Rejected("invalid SMILES: for a formula, give the structure, such as FC(F)(F)F for CF4 or [Ar] for Ar")
    if molecule is None and _NOT_SMILES.search(line):
        raise Rejected("invalid SMILES: write hydrogens in brackets or not at all, and a radical as [O] or [CH2]")
    return _checked(molecule, "SMILES")


def _checked(molecule: Chem.Mol | None, notation: str) -> Chem.Mol:
    if molecule is None:
        raise Rejected(f"invalid {notation}")
    return molecule


def _from_inchi(inchi: str) -> Chem.Mol:
    """An InChI does not say where mobile hydrogens sit, and read plainly it turns amides into imidic acids."""
    drawn = _checked(Chem.MolFromInchi(inchi, sanitize=False, removeHs=False), "InChI")
    # The InChI reader draws CF2 as F[C-]=[F+] and CCl2 as ClC#Cl, to fill the carbon's octet.
    for pair in drawn.GetSubstructMatches(_MULTIPLY_BONDED_HALOGEN):
        drawn.GetBondBetweenAtoms(*pair).SetBondType(Chem.BondType.SINGLE)
        halogen, centre = map(drawn.GetAtomWithIdx, pair)
        centre.SetFormalCharge(centre.GetFormalCharge() + halogen.GetFormalCharge())
        centre.SetNumRadicalElectrons(0)
        halogen.SetFormalCharge(0)
    if Chem.SanitizeMol(drawn, catchErrors=True) and not _hypervalent(drawn):
        raise Rejected("invalid InChI")
    Chem.AssignStereochemistry(drawn, cleanIt=True)
    # Reading it again frees the hydrogen counts that the InChI reader fixed.
    molecule = _parse(Chem.MolToSmiles(drawn))
    if "(H" not in inchi or molecule.GetNumAtoms() > MOST_ATOMS:
        return molecule
    key = rdinchi.MolToInchiKey(molecule)
    candidates = sorted(_TAUTOMERS.Enumerate(_TO_AMIDE.normalize(molecule)), key=_TAUTOMERS.ScoreTautomer, reverse=True)
    return next((tautomer for tautomer in candidates if rdinchi.MolToInchiKey(tautomer) == key), molecule)
