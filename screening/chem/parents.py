"""The neutral molecule behind a salt, a solvate or a charge-separated spelling."""

import re
from functools import lru_cache
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

from screening.errors import Rejected

# What may be stripped, in neutral form, from the most expendable up. A part is dropped only in favour of one
# that ranks higher, so sodium acetate gives acetic acid, and an amine's acetate gives the amine.
_WATER = "O"
_INORGANIC = """
    [Li+] [Na+] [K+] [Rb+] [Cs+] [Mg+2] [Ca+2] [Sr+2] [Ba+2] [Zn+2] [Al+3] [Ag+] [Li] [Na] [K] [Mg] [Ca] [Zn]
    [LiH] [NaH] [KH] [MgH2] [CaH2] F Cl Br I N OS(=O)(=O)O O[N+](=O)[O-] OP(=O)(O)O OCl(=O)(=O)=O OC(=O)O
    F[B-](F)(F)F F[P-](F)(F)(F)(F)F
"""
_SOLVENTS = """
    CO CCO CC(C)O CC(C)=O CC#N CS(C)=O CN(C)C=O ClCCl ClC(Cl)Cl CCOCC CCOC(C)=O C1CCOC1 C1COCCO1 c1ccccc1
    Cc1ccccc1
"""
_ORGANIC_COUNTER_IONS = """
    OC=O CC(=O)O OC(=O)C(F)(F)F OC(=O)C(=O)O OC(=O)C=CC(=O)O OC(=O)CCC(=O)O OC(=O)C(O)C(O)C(=O)O CC(O)C(=O)O
    OC(=O)CC(O)C(=O)O OC(=O)CC(O)(CC(=O)O)C(=O)O OC(=O)c1ccccc1 OCC(O)C(O)C(O)C(O)C(=O)O CS(=O)(=O)O
    COS(=O)(=O)O CCOS(=O)(=O)O OS(=O)(=O)C(F)(F)F OS(=O)(=O)c1ccccc1 Cc1ccc(cc1)S(=O)(=O)O
    Oc1c(cc(cc1[N+](=O)[O-])[N+](=O)[O-])[N+](=O)[O-] OC(=O)c1cc2ccccc2c(Cc2c(O)c(cc3ccccc23)C(=O)O)c1O
    CN CNC CN(C)C CCNCC CCN(CC)CC CC(C)N NCCO OCCNCCO OCCN(CCO)CCO NC1CCCCC1 C1CCC(CC1)NC1CCCCC1
    NC(CO)(CO)CO CNCC(O)C(O)C(O)C(O)CO C[N+](C)(C)C CCCC[N+](CCCC)(CCCC)CCCC C[N+](C)(C)CCO
"""
_INORGANIC_RANK, _SOLVENT_RANK, _COUNTER_ION_RANK, _COMPOUND_RANK = 1, 2, 3, 4
_RANK = {
    Chem.CanonSmiles(smiles): rank
    for rank, group in enumerate([_WATER, _INORGANIC, _SOLVENTS, _ORGANIC_COUNTER_IONS])
    for smiles in group.split()
} | {"[H+]": 0}

_RESPELL = rdMolStandardize.NormalizerFromData(
    "sulfone\t[S+2:1](-[O-:2])-[O-:3]>>[S+0:1](=[O+0:2])=[O+0:3]\n"
    "oxide\t[#15,#16,#33,#34;+1:1]-[O,S;-1:2]>>[*+0:1]=[*+0:2]\n"
    "azide\t[C,N;-1:1]-[N+:2]#[N:3]>>[*+0:1]=[N+:2]=[N-:3]\n"
    "Criegee ion pair\t[C+:1]-[O:2]-[O-:3]>>[C+0:1]=[O+:2]-[O-:3]\n"
    "Criegee biradical\t[C;v3;+0:1]-[O:2]-[O;v1;+0:3]>>[C:1]=[O+:2]-[O-:3]\n"
    "Criegee enolate\t[O-:1]-[C:2]=[C:3]-[O+:4]=[O:5]>>[O+0:1]=[C:2]-[C:3]=[O+:4]-[O-:5]\n"
    "peroxy radical\t[O+;v2:1]-[O-:2]>>[O+0:1]-[O+0;H0:2]\n"
    "divalent salt\t[Mg,Ca,Sr,Ba,Zn;+0;D2:1](-[O,S;+0:2])-[O,S;+0:3]>>([*+2:1].[*-1:2].[*-1:3])\n"
    "monovalent salt\t[Li,Na,K,Rb,Cs,Ag;+0;D1:1]-[N,O,S;+0:2]>>([*+1:1].[*-1:2])",
    rdMolStandardize.CleanupParameters(),
)
_USUAL_SPELLING = {
    Chem.CanonSmiles(other): Chem.CanonSmiles(usual)
    for other, usual in [
        ("[N-]=[N+]=O", "N#[N+][O-]"),
        ("O=[N+][O-]", "[O]N=O"),
        ("[C]=O", "[C-]#[O+]"),
        ("[C]=S", "[C-]#[S+]"),
        ("[O][O]", "O=O"),
        ("[S][O]", "S=O"),
        ("[S][S]", "S=S"),
        ("[O]O[O]", "O=[O+][O-]"),
    ]
}
_UNCHARGER = rdMolStandardize.Uncharger()
# Moving a proton to or from such an atom would make another compound: a methyl cation is not methane.
_SKELETAL_CHARGE = Chem.MolFromSmarts("[#5,#6,#14;!+0;!$(*~[!+0])]")
_CARBON_RADICAL = Chem.MolFromSmarts("[#6;+0;v1,v2,v3]")
_ACID = Chem.MolFromSmarts("[$([OH,SH][#6,#15,#16]=[O,S]),$([OH]c),$([#7;H1]S(=O)=O)]")
_BASE = Chem.MolFromSmarts("[#7;!$(N=O);!$(N#C)]")
# Finds all that _RESPELL changes, for a hundredth of its cost.
_RESPELLABLE = re.compile(
    r"\[(?:Li|Na|K|Rb|Cs|Ag|Mg|Ca|Sr|Ba|Zn)]|\[(?:[OSPsp]|[Ss]e|As)[@H\d]*\+|\[N\+]#N|N#\[N\+]|\[C(?:H\d?)?\+?]"
)
STEREO_MARK = re.compile(r"[@/\\]")
_CHARGE = re.compile(r"[+-]\d*]")
_OTHER_CHARGE = re.compile(r"\[(?!N\+]|O-])[^]]*[+-]")


class Spelled(NamedTuple):
    molecule: Chem.Mol
    smiles: str  # Canonical.

    @classmethod
    def of(cls, molecule: Chem.Mol) -> "Spelled":
        return cls(molecule, Chem.MolToSmiles(molecule))


class Parent(NamedTuple):
    molecule: Chem.Mol
    smiles: str
    notes: list[str]  # On what was changed.


class _Part(NamedTuple):
    """One connected part, as neutral as it can be made."""

    molecule: Chem.Mol
    smiles: str
    rank: int
    neutralised: bool


@lru_cache(maxsize=1024)  # The same few counter-ions keep coming.
def read_part(text: str) -> Spelled | None:
    molecule = Chem.MolFromSmiles(text)
    return molecule and Spelled.of(molecule)


def parent_of(pieces: list[Spelled]) -> Parent:
    drawn = sorted((part for piece in pieces for part in _respelled(piece)), key=lambda part: part.smiles)
    if len(drawn) == 1 and _is_neutral(drawn[0].smiles):
        return Parent(*drawn[0], [])
    parts = [_part(each) for each in drawn]
    kept = max(parts, key=lambda part: part.rank)
    if not all(part.smiles == kept.smiles or _accompanies(part, kept) for part in parts):
        raise Rejected("inorganic salt" if kept.rank == _INORGANIC_RANK else "mixture or complex")
    if Chem.GetFormalCharge(kept.molecule):
        lone_metal = len(parts) > 1 and kept.molecule.GetNumAtoms() == 1
        raise Rejected("metal salt" if lone_metal else "permanent ion")
    stripped = [each.smiles for each, part in zip(drawn, parts, strict=True) if part.smiles != kept.smiles]
    notes = [f"removed {' '.join(sorted(set(stripped)))}"] if stripped else []
    if (copies := len(parts) - len(stripped)) > 1:
        notes.append(f"kept one of {copies} copies")
    if kept.neutralised:
        notes.append("neutralised")
    return Parent(kept.molecule, kept.smiles, notes)


def _respelled(piece: Spelled) -> list[Spelled]:
    """Its connected parts, each in its usual spelling."""
    if piece.smiles in _USUAL_SPELLING:
        smiles = _USUAL_SPELLING[piece.smiles]
    elif _RESPELLABLE.search(piece.smiles):
        smiles = Chem.MolToSmiles(_RESPELL.normalize(piece.molecule))
    elif "." not in (smiles := piece.smiles):
        return [piece]
    parts = [read_part(text) for text in smiles.split(".")]
    if not all(parts):
        raise Rejected("mixture or complex")
    return [part for part in parts if part]


def _accompanies(part: _Part, kept: _Part) -> bool:
    """Whether `part` is a counter-ion or a solvent of `kept`, and not the other half of a mixture."""
    if part.rank >= kept.rank:
        return False
    if part.rank == _INORGANIC_RANK:  # An InChI draws dimethylzinc as zinc and two methyl radicals.
        return not kept.molecule.HasSubstructMatch(_CARBON_RADICAL)
    if part.rank == _SOLVENT_RANK:
        return kept.rank == _COMPOUND_RANK and kept.molecule.GetNumAtoms() >= 2 * part.molecule.GetNumAtoms()
    if part.rank == _COUNTER_ION_RANK and not (part.neutralised or kept.neutralised):
        pairs = (part.molecule, kept.molecule), (kept.molecule, part.molecule)
        return any(acid.HasSubstructMatch(_ACID) and base.HasSubstructMatch(_BASE) for acid, base in pairs)
    return True


def _is_neutral(smiles: str) -> bool:
    """Told from the text where the only charges are paired as in nitro groups, which is the usual case."""
    return not _OTHER_CHARGE.search(smiles) and smiles.count("[N+]") == smiles.count("[O-]")


@lru_cache(maxsize=1024)
def _part(drawn: Spelled) -> _Part:
    (molecule, smiles), neutralised = drawn, False
    if not _is_neutral(smiles) and not molecule.HasSubstructMatch(_SKELETAL_CHARGE):
        uncharged = _UNCHARGER.uncharge(molecule)
        # Reading it again drops stereo marks that lost their meaning, and fails for a form such as HPF6.
        text = Chem.MolToSmiles(uncharged, canonical=False)
        if sorted(_CHARGE.findall(text)) != sorted(_CHARGE.findall(smiles)) and (neutral := read_part(text)):
            (molecule, smiles), neutralised = neutral, True
    flat = Chem.MolToSmiles(molecule, isomericSmiles=False) if STEREO_MARK.search(smiles) else smiles
    return _Part(molecule, smiles, _RANK.get(flat, _COMPOUND_RANK), neutralised)
