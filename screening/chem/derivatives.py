"""The silyl and methoxime derivatives that GC-MS sees in place of a polar compound.

A molecule's active hydrogens are put in order of reactivity, and each derivative replaces the first so many
of them. That gives the partly silylated forms that are met in practice without listing every subset.
"""

from typing import NamedTuple

from rdkit import Chem

from screening.chem.structures import read_molecule
from screening.errors import ScreeningError

SCHEMES = ("tms", "meox-tms", "tbdms")
MAX_FORMS = 4

_SILYL = {"TMS": Chem.MolFromSmiles("[Si](C)(C)C"), "TBDMS": Chem.MolFromSmiles("[Si](C)(C)C(C)(C)C")}
_METHOXY = Chem.MolFromSmiles("OC")

_ACYL = "$(N[#6,#15,#16]=[O,S])"
# Most reactive first. The first class always reacts. Degrees (D) keep deuterated sites out.
_FIRST_HYDROGENS = (
    "[$([OX2H1D1]),$([SX2H1D1]);+0;!$(O[CX4]([#6])([#6])[#6])]",  # acids, phenols, alcohols, thiols
    "[OX2H1D1;$(O[CX4]([#6])([#6])[#6])]",  # tertiary alcohols
    f"[NX3H2D1+0;!{_ACYL}]",  # primary amines
    f"[NX3H1D2+0;!{_ACYL}]",  # secondary amines
    f"[$([nH1D2+0]),$([NX3H2D1+0;{_ACYL}]),$([NX3H1D2+0;R;{_ACYL}])]",  # azoles, primary amides, lactams
)
# Too crowded for the bulky TBDMS group.
_CROWDED_HYDROGENS = (
    "[NX3H2D1+0;$(N[CH2,CH3])]",  # the second hydrogen of an unhindered amine
    f"[$([NX3H1D2+0;!R;{_ACYL}]),$([NX2H1D1+0])]",  # secondary amides, imines
    f"[NX3H2D1+0;!$(N[CH2,CH3]);!{_ACYL}]",  # the second hydrogen of any other amine
)
_CLASSES = {
    "TMS": [Chem.MolFromSmarts(smarts) for smarts in _FIRST_HYDROGENS + _CROWDED_HYDROGENS],
    "TBDMS": [Chem.MolFromSmarts(smarts) for smarts in _FIRST_HYDROGENS],
}
_CARBONYL = Chem.MolFromSmarts("[OX1;$(O=[CX3H2]),$(O=[CX3H1][#6]),$(O=[CX3]([#6])[#6])]")
_HEMIACETAL = Chem.MolFromSmarts("[OX2H1D1][CX4;!$(C(O)(O)[!#6])]-@[OX2;!$(OC=O);!$(OO)]")
_AROMATIC_LACTAM = Chem.MolFromSmarts("[OX1]=c:[nH1D2+0]")
_RADICAL = Chem.MolFromSmarts("[+0;$([#6;v1,v2,v3]),$([#7;v1,v2]),$([#8,#16;v1])]")
_ALL_MATCHES = 10_000


class Derivative(NamedTuple):
    smiles: str
    reagent: str  # "TMS" or "TBDMS"
    silyl_groups: int
    methoximes: int
    complete: bool  # every site that always reacts has reacted

    @property
    def label(self) -> str:
        oxime = {0: "", 1: "MEOX"}.get(self.methoximes, f"{self.methoximes}MEOX")
        silyl = f"{self.silyl_groups}{self.reagent}" if self.silyl_groups else ""
        return f"{oxime} {silyl}".strip()


def derivatives(smiles: str, scheme: str) -> list[tuple[str, str]]:
    """The label and canonical SMILES of each likely derivative of a canonical SMILES, least silylated first.

    There are at most `MAX_FORMS`, and none for a radical or a compound with no active site.
    """
    if scheme not in SCHEMES:
        raise ScreeningError(f"'{scheme}' is not a derivatization; choose one of {', '.join(SCHEMES)}.")
    if not any(symbol in smiles for symbol in "ONSn"):
        return []
    ladder = _Ladder(smiles, "TBDMS" if scheme == "tbdms" else "TMS", methoximate=scheme == "meox-tms")
    if ladder.molecule.HasSubstructMatch(_RADICAL):
        return []
    return [(form.label, form.smiles) for form in ladder.forms(ladder.likely_counts())]


def every_form(smiles: str, reagent: str, methoximate: bool) -> list[Derivative]:
    """One form for each number of silyl groups from none to all, unlikely ones too."""
    ladder = _Ladder(smiles, reagent, methoximate)
    return ladder.forms(list(range(len(ladder.sites) + 1)))


class _Ladder:
    """A molecule, methoximated if asked, and its active hydrogens in the order in which they react."""

    def __init__(self, smiles: str, reagent: str, methoximate: bool) -> None:
        self.reagent = reagent
        self.molecule = Chem.RWMol(read_molecule(smiles))
        self.methoximes = _methoximate(self.molecule) if methoximate else 0
        self.unsilylated = Chem.Mol(self.molecule)
        _enolise_lactams(self.molecule)
        self.sites: list[int] = []
        self.class_ends: list[int] = []
        for pattern in _CLASSES[reagent]:
            self.sites += sorted(match[0] for match in _matches(self.molecule, pattern))
            self.class_ends.append(len(self.sites))

    def likely_counts(self) -> list[int]:
        fewest = max(self.class_ends[0], 0 if self.methoximes else 1)
        counts = list(range(fewest, len(self.sites) + 1))
        if len(counts) > MAX_FORMS:
            # Keep those nearest the usual product, which has one group on each heteroatom.
            usual = self.class_ends[len(_FIRST_HYDROGENS) - 1]
            counts = sorted(sorted(counts, key=lambda count: abs(count - usual - 0.1))[:MAX_FORMS])
        return counts

    def forms(self, counts: list[int]) -> list[Derivative]:
        """The forms with these numbers of silyl groups, which must ascend."""
        forms = []
        molecule, done = Chem.RWMol(self.molecule), 0
        for count in counts:
            for site in self.sites[done:count]:
                _attach(molecule, site, _SILYL[self.reagent])
            done = count
            product = Chem.Mol(molecule if count else self.unsilylated)
            Chem.SanitizeMol(product)
            complete = count >= self.class_ends[0]
            forms.append(Derivative(Chem.MolToSmiles(product), self.reagent, count, self.methoximes, complete))
        return forms


def _matches(molecule: Chem.Mol, pattern: Chem.Mol) -> tuple[tuple[int, ...], ...]:
    return molecule.GetSubstructMatches(pattern, maxMatches=_ALL_MATCHES)


def _attach(molecule: Chem.RWMol, site: int, group: Chem.Mol) -> None:
    """Replace a hydrogen of `site` by `group`, bonded through its first atom."""
    atom = molecule.GetAtomWithIdx(site)
    atom.SetNumExplicitHs(max(atom.GetNumExplicitHs() - 1, 0))
    first = molecule.GetNumAtoms()
    molecule.InsertMol(group)
    molecule.AddBond(site, first, Chem.BondType.SINGLE)
    molecule.GetAtomWithIdx(first).SetNumRadicalElectrons(0)


def _methoximate(molecule: Chem.RWMol) -> int:
    """Turn aldehydes and ketones into methoximes, and count them. Reducing sugars react as the open chain."""
    oxygens = [match[0] for match in _matches(molecule, _CARBONYL)]
    opened: set[int] = set()
    for hydroxyl, carbon, ring_oxygen in _matches(molecule, _HEMIACETAL):
        bond = molecule.GetBondBetweenAtoms(carbon, ring_oxygen)
        if opened & {carbon, ring_oxygen} or not bond.IsInRing():  # an earlier opening broke this ring
            continue
        opened |= {carbon, ring_oxygen}
        molecule.RemoveBond(carbon, ring_oxygen)
        Chem.FastFindRings(molecule)
        molecule.GetBondBetweenAtoms(hydroxyl, carbon).SetBondType(Chem.BondType.DOUBLE)
        for index in (carbon, ring_oxygen):
            _free_hydrogens(molecule.GetAtomWithIdx(index))
        oxygens.append(hydroxyl)
    for oxygen in oxygens:
        molecule.ReplaceAtom(oxygen, Chem.Atom("N"))
        _attach(molecule, oxygen, _METHOXY)
    if oxygens:
        Chem.SanitizeMol(molecule)
    return len(oxygens)


def _enolise_lactams(molecule: Chem.RWMol) -> None:
    """Uracil, xanthine and the pyridones are silylated on oxygen, as their hydroxy tautomers."""
    moved: set[int] = set()
    lactams = _matches(molecule, _AROMATIC_LACTAM)
    oxygens = [lactam[0] for lactam in lactams]
    # An oxygen with one NH beside it goes first, or its neighbour might take that hydrogen.
    for oxygen, carbon, nitrogen in sorted(lactams, key=lambda lactam: oxygens.count(lactam[0])):
        if moved & {oxygen, nitrogen}:
            continue
        moved |= {oxygen, nitrogen}
        molecule.GetBondBetweenAtoms(oxygen, carbon).SetBondType(Chem.BondType.SINGLE)
        for index in (oxygen, nitrogen):
            _free_hydrogens(molecule.GetAtomWithIdx(index))
    if moved:
        Chem.SanitizeMol(molecule)


def _free_hydrogens(atom: Chem.Atom) -> None:
    """Let the atom's hydrogen count follow from its new bonds."""
    atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    atom.SetNumExplicitHs(0)
    atom.SetNoImplicit(False)
