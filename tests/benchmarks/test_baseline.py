import subprocess
import sys

import numpy as np
import pandas as pd
from rdkit import Chem

from screening.chem.graphs import Graphs
from screening.ei.models import load_model
from screening.ei.paper.features import features
from tests.benchmarks import baseline

SMILES = """
    CCO O N [H] [CH3] CC(=O)O[O] F[C](F)C(F)(F)F FS(F)(F)(F)(F)F FP(F)(F)(F)F [C-]#[O+] OB(O)c1ccccc1 CC#N
    c1ccc2[nH]ccc2c1 COP(=S)(OC)Oc1ccc(cc1)[N+](=O)[O-] C/C=C/C=C\\C C[C@H](N)C(=O)O ClC(Br)I CS(=O)(=O)N
    C[Si](C)(C)Oc1ccccc1 Cn1cnc2c1c(=O)n(C)c(=O)n2C Clc1ccc(Cl)c(Cl)c1 CCCCCCCCCCCCCCCC(=O)OC
"""
CANONICAL = [Chem.CanonSmiles(smiles) for smiles in SMILES.split()]


def test_the_features_equal_a_plain_rdkit_loop():
    expected = [baseline.featurise(Chem.MolFromSmiles(smiles)) for smiles in CANONICAL]
    assert features(Graphs.from_smiles(CANONICAL)).tolist() == expected


def test_the_baseline_gives_the_products_spectra(tmp_path):
    (tmp_path / "in.smi").write_text("".join(f"{smiles} id\n" for smiles in [*SMILES.split(), "C(C", "C" * 30]))
    subprocess.run(
        [sys.executable, baseline.__file__, "in.smi", "out.parquet", "--workers", "1"],
        cwd=tmp_path,
        check=True,
    )
    results = pd.read_parquet(tmp_path / "out.parquet")
    assert results["spectrum"].isna().tolist() == [False] * len(CANONICAL) + [True, True]
    assert results["smiles"].tolist()[:-2] == CANONICAL
    theirs = np.stack(results["spectrum"].dropna())
    ours = load_model("paper").predict(Graphs.from_smiles(CANONICAL)).spectra
    np.testing.assert_allclose(theirs, ours[:, : theirs.shape[1]], atol=1e-3)
