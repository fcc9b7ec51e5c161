"""Counts of the groups that take a proton, give one, or change how readily others do."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

_AMINE = "NX3;!$(N-[!#6;!#1]);!$(N-C=,#[O,S,N,C]);!$(N-a)"
SITES = {
    "primary amine": f"[{_AMINE};H2]",
    "secondary amine": f"[{_AMINE};H1]",
    "tertiary amine": f"[{_AMINE};H0]",
    "amine": f"[{_AMINE}]",
    "aromatic amine": "[NX3;$(N-a);!$(N-[C,S]=[O,S,N]);!+]",
    "azine N": "[nX2;r6]",
    "azole N": "[nX2;r5]",
    "amidine": "[NX2]=C[NX3]",
    "imine": "[NX2]=C",
    "amide without NH": "[NX3;H0][CX3]=O",
    "amide with NH": "[NX3;!H0][CX3]=O",
    "urea or carbamate": "[NX3][CX3](=O)[NX3,OX2]",
    "nitrile": "C#N",
    "phosphoryl": "[PX4]=O",
    "thiophosphoryl": "[PX4]=S",
    "sulfoxide": "[SX3]=O",
    "sulfonyl": "[SX4](=O)=O",
    "ketone": "[#6][CX3](=O)[#6]",
    "enone": "C=CC=O",
    "ester": "[CX3](=O)O[#6]",
    "C-O-C": "[OX2]([#6])[#6]",
    "sulfide": "[SX2]([#6])[#6]",
    "carboxylic acid": "[CX3](=O)[OH]",
    "acid of S or P": "[S,P](=O)[OH]",
    "phenol": "c[OH]",
    "alcohol": "[CX4][OH]",
    "sulfonamide NH": "[SX4](=O)(=O)[NX3;!H0]",
    "aromatic NH": "[nH]",
    "imide NH": "[NH](C=O)[C,S]=O",
    "anilide NH": "a[NH][C,S]=[O,S]",
    "thiol": "[SH]",
    "nitro or nitrate": "[N+](=O)[O-]",
    "trifluoromethyl": "C(F)(F)F",
    "aryl halide": "c[F,Cl,Br,I]",
    "hydroperoxide or NOH": "[OH][N,O]",
    "CH between carbonyls": "O=C[CX4;!H0]C=O",
    "enol": "[$([OH]C=C)]",
    "any base": f"[$([{_AMINE}]),$([nX2]),$([NX2]=C[NX3])]",
    "any acid": "[$([OH][C,S,P]=O),$([OH]c),$([nH]),$([NX3;!H0]S(=O)=O),$([NH](C=O)C=O),$([SH])]",
}
_PATTERNS = [Chem.MolFromSmarts(smarts) for smarts in SITES.values()]


def site_counts(molecules: Sequence[Chem.Mol]) -> NDArray[np.float32]:
    counts = [[len(molecule.GetSubstructMatches(pattern)) for pattern in _PATTERNS] for molecule in molecules]
    return np.array(counts, np.float32).reshape(-1, len(SITES))
