"""The neutral molecule behind a salt, a solvate or a charge-separated spelling."""

import re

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
_INORGANIC_RANK, _COMPOUND_RANK = 1, 4
_RANK = {
    Chem.CanonSmiles(smiles): rank
    for rank, group in enumerate([_WATER, _INORGANIC, _SOLVENTS, _ORGANIC_COUNTER_IONS])
    for smiles in group.split()
} | {"[H+]": 0}

_RESPELL = rdMolStandardize.NormalizerFromData(
    "sulfone\t[S+2:1](-[O-:2])-[O-:3]>>[S+0:1](=[O+0:2])=[O+0:3]\n"
    "oxide\t[#15,#16,#33,#34;+1:1]-[O,S;-1:2]>>[*+0:1]=[*+0:2]\n"
    "azide\t[C,N;-1:1]-[N+:2]#[N:3]>>[*+0:1]=[N+:2]=[N-:3]\n"
    "nitrous oxide\t[N-:1]=[N+:2]=[O:3]>>[N+0:1]#[N+:2]-[O-:3]\n"
    "alkali salt\t[Li,Na,K;+0;D1:1]-[N,O,S;+0:2]>>([*+1:1].[*-1:2])",
    rdMolStandardize.CleanupParameters(),
)
_UNCHARGER = rdMolStandardize.Uncharger()
# Moving a proton to or from such an atom would make another compound: a methyl cation is not methane.
_SKELETAL_CHARGE = Chem.MolFromSmarts("[#5,#6,#14;!+0;!$(*~[!+0])]")
_UNUSUAL = re.compile(r"\.|\[(?:Li|Na|K)]|\[(?!N\+]|O-])[^]]*[+-]")


def parent_of(molecule: Chem.Mol, smiles: str) -> tuple[Chem.Mol, str, list[str]]:
    """The parent, its canonical SMILES, and notes on what was changed."""
    # Most molecules have one part and no charges but those of nitro groups.
    if not _UNUSUAL.search(smiles) and smiles.count("[N+]") == smiles.count("[O-]"):
        return molecule, smiles, []
    parts = Chem.GetMolFrags(_RESPELL.normalize(molecule), asMols=True)
    neutral = [_neutral(part) for part in parts]
    names = [Chem.MolToSmiles(part) for part in neutral]
    ranks = [_RANK.get(Chem.MolToSmiles(part, isomericSmiles=False), _COMPOUND_RANK) for part in neutral]
    kept = ranks.index(max(ranks))
    if len({name for name, rank in zip(names, ranks, strict=True) if rank == ranks[kept]}) > 1:
        raise Rejected("inorganic salt" if ranks[kept] == _INORGANIC_RANK else "mixture or complex")
    if Chem.GetFormalCharge(neutral[kept]):
        raise Rejected("permanent ion")
    stripped = {
        Chem.MolToSmiles(part) for part, name in zip(parts, names, strict=True) if name != names[kept]
    }
    notes = [f"removed {' '.join(sorted(stripped))}"] if stripped else []
    if names.count(names[kept]) > 1:
        notes.append(f"kept one of {names.count(names[kept])} copies")
    if Chem.MolToSmiles(parts[kept]) != names[kept]:
        notes.append("neutralised")
    # Reading it again drops stereo marks and explicit hydrogens that lost their meaning.
    parent = Chem.MolFromSmiles(names[kept])
    if parent is None:
        raise Rejected("no valid neutral form")
    return parent, Chem.MolToSmiles(parent), notes


def _neutral(part: Chem.Mol) -> Chem.Mol:
    return part if part.HasSubstructMatch(_SKELETAL_CHARGE) else _UNCHARGER.uncharge(part)
