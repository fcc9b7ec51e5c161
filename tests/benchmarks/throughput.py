"""The RDKit floor, the plain baseline and the product: whole commands on the same molecules and cores."""

import sys
from pathlib import Path

from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcExactMolWt

from tests.benchmarks.measuring import CORES, fresh, run_command, seconds, show, smiles_file, smiles_of

HERE = Path(__file__).parent


def up_to_300_da(smiles):
    """The baseline has no answer for heavier molecules, so only these are the same work for both sides."""
    with rdBase.BlockLogs():
        return [text for text in smiles if (molecule := Chem.MolFromSmiles(text)) and CalcExactMolWt(molecule) < 300.5]


def contenders(path):
    baseline = [sys.executable, HERE / "baseline.py", path]
    yield "RDKit floor", [sys.executable, HERE / "floor.py", path, CORES]
    yield "plain baseline", [*baseline, fresh("baseline.parquet"), "--workers", CORES]
    for model in "paper", "default":
        yield f"`run --ei-model {model}`", run_command(path, model)


def main():
    for _, command in contenders(smiles_file("warm-up", smiles_of("qm9", 2000))):  # Fills numba's cache.
        seconds(*command)
    lists = {
        "pubchem up to 300 Da": up_to_300_da(smiles_of("pubchem")),
        "moses up to 300 Da": up_to_300_da(smiles_of("moses", 100_000)),
        "all of pubchem, whose heavier molecules only the default model predicts": smiles_of("pubchem"),
    }
    for name, smiles in lists.items():
        times = {label: seconds(*command) for label, command in contenders(smiles_file("compounds", smiles))}
        show(
            f"{name}: {len(smiles):,} molecules, {CORES} cores",
            ["", "seconds", "molecules/s", "RDKit floors", "speed over the baseline"],
            [
                [
                    label,
                    f"{time:.1f}",
                    f"{len(smiles) / time:,.0f}",
                    f"{time / times['RDKit floor']:.2f}",
                    f"{times['plain baseline'] / time:.2f}×",
                ]
                for label, time in times.items()
            ],
        )
