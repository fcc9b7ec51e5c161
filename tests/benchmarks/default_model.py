"""Time the default model alone on one core, step by step, from canonical SMILES to spectra, ions and confidence.

OMP_NUM_THREADS=1 python tests/benchmarks/default_model.py COMPOUNDS [--device cuda] [--block 512 2048]
"""

import argparse
import random
import time

import numpy as np

from screening.chem.graphs import Graphs
from screening.ei.measurements import read_structures
from screening.ei.models import load_model


def seconds_of_steps(model, smiles, device):
    clock = [time.perf_counter()]
    graphs = Graphs.from_smiles(smiles)
    chunks = model.featurise(graphs, device)
    clock.append(time.perf_counter())
    amounts = model.run(chunks)
    clock.append(time.perf_counter())
    model.finish(graphs, amounts)
    return np.diff([*clock, time.perf_counter()])


def measure(smiles, device, block):
    blocks = [smiles[first : first + block] for first in range(0, len(smiles), block)]
    model = load_model(device=device)
    passes = [sum(seconds_of_steps(model, molecules, device) for molecules in blocks) for _ in range(4)]
    steps = np.median(passes[1:], axis=0) / len(smiles) * 1e6
    parts = ", ".join(f"{name} {cost:.1f}" for name, cost in zip(("featurise", "run", "finish"), steps, strict=True))
    print(f"{device}, blocks of {block}: {steps.sum():.0f} µs a molecule ({parts})")


def compare_with_cpu(smiles, device):
    on_cpu, other = (load_model(device=name).predict(Graphs.from_smiles(smiles)) for name in ("cpu", device))
    print(
        f"largest difference from the CPU: {np.abs(on_cpu.spectra - other.spectra).max():.1e} of the base peak, "
        f"{np.nanmax(np.abs(on_cpu.confidence - other.confidence)):.1e} in confidence"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compounds")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--block", type=int, nargs="+", default=[512])
    parser.add_argument("--sample", type=int, default=16_384)
    arguments = parser.parse_args()
    listed = [smiles for _, smiles in read_structures([arguments.compounds])]
    sample = random.Random(0).sample(listed, min(arguments.sample, len(listed)))
    for block in arguments.block:
        measure(sample, arguments.device, block)
    if arguments.device != "cpu":
        compare_with_cpu(sample, arguments.device)
