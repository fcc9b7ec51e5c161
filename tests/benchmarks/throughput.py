"""The RDKit floor, the plain baseline and the product: whole commands on the same molecules and cores."""

import sys
from pathlib import Path
from statistics import median

from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcExactMolWt

from tests.benchmarks.measuring import CORES, data, fresh, run_command, seconds, show, smiles_file, smiles_of

HERE = Path(__file__).parent
SIGNALS = "cims/entact_esi.csv"
FLOOR, BASELINE, WHOLE_BASELINE = "RDKit floor", "plain baseline, EI", "plain baseline, three stages"
EI, PAPER, WHOLE = "`run --stages ei`", "`run --stages ei --ei-model paper`", "`run`"
CIMS, CROSS_SECTIONS = "`run --stages ei,cims`", "`run --stages cross-sections`"
WARM = set()


def up_to_300_da(smiles):
    """The baseline has no answer for heavier molecules, so only these are the same work for both sides."""
    with rdBase.BlockLogs():
        return [text for text in smiles if (molecule := Chem.MolFromSmiles(text)) and CalcExactMolWt(molecule) < 300.5]


def contenders(path):
    plain = [path, fresh("baseline.parquet"), "--workers", CORES]
    return {
        FLOOR: lambda: [sys.executable, HERE / "floor.py", path, CORES],
        BASELINE: lambda: [sys.executable, HERE / "baseline.py", *plain],
        EI: lambda: run_command(path, "--stages", "ei"),
        PAPER: lambda: run_command(path, "--stages", "ei", "--ei-model", "paper"),
        CIMS: lambda: run_command(path, "--stages", "ei,cims"),
        CROSS_SECTIONS: lambda: run_command(path, "--stages", "cross-sections"),
        WHOLE_BASELINE: lambda: [sys.executable, HERE / "baseline_stages.py", *plain, "--table", data(SIGNALS)],
        WHOLE: lambda: run_command(path),
    }


def compare(name, smiles, labels, repeated=()):
    """The `repeated` take three turns, and their medians count, since a machine's speed drifts over minutes."""
    for label, command in contenders(smiles_file("warm-up", smiles_of("qm9", 300))).items():
        if label in labels and label not in WARM:  # Fills numba's cache.
            seconds(*command())
            WARM.add(label)
    path, turns = smiles_file("compounds", smiles), {label: [] for label in labels}
    for label in *repeated, *labels, *repeated:
        turns[label].append(seconds(*contenders(path)[label]()))
    times = {label: median(each) for label, each in turns.items()}

    def remark(label):
        if label in (CIMS, CROSS_SECTIONS):
            return f"adds {times[label] / times[EI] - 1:.0%}"
        peer = {EI: BASELINE, PAPER: BASELINE, WHOLE: WHOLE_BASELINE}.get(label)
        return f"{times[peer] / times[label]:.2f}× its baseline" if peer else ""

    show(
        f"{name}: {len(smiles):,} molecules, {CORES} cores",
        ["", "seconds", "each turn", "RDKit floors", ""],
        [
            [
                label,
                f"{time:.1f}",
                ", ".join(f"{each:.1f}" for each in turns[label]),
                f"{time / times[FLOOR]:.2f}",
                remark(label),
            ]
            for label, time in times.items()
        ],
    )


def main():
    labels = [FLOOR, BASELINE, EI, CIMS, CROSS_SECTIONS, WHOLE_BASELINE, WHOLE]
    compare("all of pubchem", smiles_of("pubchem"), labels, repeated=[FLOOR, WHOLE, WHOLE_BASELINE])


def light():
    labels = [FLOOR, BASELINE, EI, PAPER, WHOLE_BASELINE, WHOLE]
    compare("pubchem up to 300 Da", up_to_300_da(smiles_of("pubchem")), labels)
    compare("moses up to 300 Da", up_to_300_da(smiles_of("moses", 100_000)), labels)
