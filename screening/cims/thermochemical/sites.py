"""Which few atoms of a molecule are worth a calculation."""

import numpy as np
from rdkit import Chem

# Rough ranks of each kind of site, in kJ/mol below the best. The first match counts.
_BASES = {
    "[NX2+0;$(N=O)]": 130,
    "[#7X2+0]": 0,
    "[OX1,SX1;$(*=[C;$(C-[NX3])]),$(*=P),$(*=[SX3]),$(*~[SX3+]),$(*~[#7+;!$(*(~O)~O)])]": 20,
    "[NX3+0;!$(N[C,S,P]=[O,S,N])]": 10,
    "[PX3,CX1,NX1-]": 30,
    "[OX1,SX1;$(*=C)]": 80,
    "[NX1,SX2,NX3+0]": 95,
    "[OX2;$(O[#7+]),$(OC=O)]": 165,
    "[OX2;$(OO)]": 135,
    "[OX2;$(Oa),$(OC=C)]": 125,
    "[OX2]": 110,
    "[OX1]": 130,
    "[C;$(C=C[O,N;+0])]": 75,
    "[c;H1;$(c:c[O,N;+0]),$(c:c:c:c[O,N;+0]),r5]": 85,
    "[C;$(C=C),$(C#C);!H0]": 105,
    "[C;$(C=C),$(C#C)]": 125,
    "[c]": 125,
    "[o,s,nX3+0]": 190,
    "[I,Br]": 200,
    "[Cl,F]": 250,
    "[CX4,SiX4,B;!$(*~[#7,#8,F,Cl,Br,I,S])]": 290,
}
_ACIDS = {
    "[O,S;$(*[C,S,P,N]=O),$(*Cl)]": 0,
    "[C;$(C([C,N,S]=O)[C,N,S]=O),$(C[N+]=O)]": 30,
    "[S,F,Cl,Br,I,n,$(Oa),$(OC=C),$(OOC=O)]": 25,
    "[N;$(N[C,S]=O)]": 50,
    "[O]": 70,
    "[CX4;$(C[C,S]=O),$(CC#N),$(CC=CC=O)]": 95,
    "[N;$(Na),$(NC=*)]": 90,
    "[CX2,P,Si,$([CX4][Cl,Br,I])]": 140,
    "[$([CX4]a),$([CX4]C=C),N,$(C=*)]": 165,
    "[c]": 190,
    "[*]": 240,
}
# Noise on the ranks, so that the kinds of site which seldom win get labels too.
_SHUFFLE = 20.0
_HOPELESS = 130.0

_PATTERNS = {
    charge: [(Chem.MolFromSmarts(smarts), rank) for smarts, rank in ranks.items()]
    for charge, ranks in ((1, _BASES), (-1, _ACIDS))
}


def likely_sites(molecule: Chem.Mol, charge: int, most: int, random: np.random.Generator) -> list[int]:
    """Atoms that may gain (+1) or lose (-1) a proton, none equivalent to another. `molecule` has its hydrogens."""
    ranks: dict[int, float] = {}
    for pattern, rank in _PATTERNS[charge]:
        for (atom,) in molecule.GetSubstructMatches(pattern):
            site = molecule.GetAtomWithIdx(atom)
            if site.GetAtomicNum() > 1 and (charge > 0 or site.GetTotalNumHs(includeNeighbors=True)):
                ranks.setdefault(atom, rank)
    symmetry = Chem.CanonicalRankAtoms(molecule, breakTies=False, includeChirality=False)
    distinct = {symmetry[atom]: atom for atom, rank in ranks.items() if rank <= min(ranks.values()) + _HOPELESS}
    return sorted(distinct.values(), key=lambda atom: ranks[atom] + random.normal(0, _SHUFFLE))[:most]
