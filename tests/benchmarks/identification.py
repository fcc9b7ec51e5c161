"""The aerosol standards, searched in a derivatised library: python -m tests.benchmarks.identification [LAKE]"""

import re
import sys

import numpy as np
import pandas as pd

from screening import open_lake
from screening.chem.structures import standardise
from screening.ei.dataset import hash_keys, read_training_keys
from screening.ei.models import MODELS
from tests.benchmarks.measuring import SCRATCH, data, fresh, run_command, seconds, show, smiles_file
from tests.support import COMMAND

STANDARDS = "ei/aerosol_standards.msp"


def field(name):
    return re.findall(rf"^{name}: (.*)", data(STANDARDS).read_text(), re.MULTILINE)


def build():
    """Only the parents are given, so the true derivative is in the library only if the rules make it."""
    parents, lake = smiles_file("parents", field("Parent_SMILES")), "identification"
    seconds(*run_command(parents, data("compounds/pubchem.smi.gz"), "--stages", "ei", "--derivatize", "tms", lake=lake))
    return SCRATCH / lake


def ranks(lake, keys):
    """Where the measured form, by its InChIKey's first block, stands among each standard's hits; else NaN."""
    out = fresh("identification.csv")
    seconds(*COMMAND, "search", lake, data(STANDARDS), "--top", 10, "--out", out)
    hits = pd.read_csv(out)
    right = hits[hits["inchikey"].str[:14] == keys[hits["query_number"] - 1]]
    return right.groupby("query_number")["rank"].min().reindex(range(1, len(keys) + 1)).to_numpy()


def main(lake=None):
    lake, forms = lake or build(), np.array(field("SMILES"))
    keys = np.array([standardise(str(smiles)).inchikey[:14] for smiles in forms])
    rank = ranks(lake, keys)
    library = open_lake(lake).table("spectra")["inchikey"].str[:14]
    seen = np.isin(hash_keys(keys), read_training_keys(MODELS.folder("default")))
    derivatised = forms != field("Parent_SMILES")
    subsets = {
        "all": np.ones(len(keys), bool),
        "seen in training": seen,
        "unseen": ~seen,
        "TMS derivatives": derivatised,
        "underivatised": ~derivatised,
        "of those, n-alkanes": np.char.strip(forms, "C") == "",
    }
    listed = pd.Series(keys).isin(library).to_numpy()
    rows = [
        (name, among.sum(), listed[among].sum(), *(f"{(rank[among] <= top).mean():.2f}" for top in (1, 10)))
        for name, among in subsets.items()
    ]
    title = f"Aerosol standards among {len(library):,} spectra of {library.nunique():,} structures"
    show(title, ["standards", "spectra", "in the library", "recall@1", "@10"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
