"""The RDKit floor: parse, canonical SMILES and InChIKey, and nothing else. `python floor.py INPUT WORKERS`."""

import sys
from multiprocessing import Pool
from pathlib import Path

from rdkit import Chem, RDLogger

RDLogger.DisableLog("rdApp.*")


def identify(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    return molecule and (Chem.MolToSmiles(molecule), Chem.MolToInchiKey(molecule))


if __name__ == "__main__":
    with Pool(int(sys.argv[2])) as pool:
        pool.map(identify, Path(sys.argv[1]).read_text().split(), chunksize=500)
