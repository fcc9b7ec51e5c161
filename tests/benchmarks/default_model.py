"""Time the default model alone, from canonical SMILES to spectra, ions and confidence.

python tests/benchmarks/default_model.py COMPOUNDS [--device cuda --block 8192]
"""

import argparse
import random
import time

import numpy as np
import torch

from screening.chem.graphs import Graphs
from screening.ei.models import load_model


def measure(smiles, device, block):
    torch.set_num_threads(1)
    blocks = [smiles[first : first + block] for first in range(0, len(smiles), block)]
    model, times = load_model(device=device), []
    for _ in range(4):
        started = time.perf_counter()
        for molecules in blocks:
            prediction = model.predict(Graphs.from_smiles(molecules))
        times.append((time.perf_counter() - started) / len(smiles))
    print(f"{device}: {np.median(times[1:]) * 1e6:.0f} µs a molecule, {len(smiles):,} molecules in blocks of {block}")
    if device != "cpu":
        on_cpu = load_model().predict(Graphs.from_smiles(blocks[-1]))
        print(
            f"largest difference from the CPU: {np.abs(on_cpu.spectra - prediction.spectra).max():.1e} of the base peak"
        )


if __name__ == "__main__":
    from screening.ei.measurements import read_structures

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compounds")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--block", type=int, default=256)
    parser.add_argument("--sample", type=int, default=16_384)
    arguments = parser.parse_args()
    listed = [smiles for _, smiles in read_structures([arguments.compounds])]
    sample = random.Random(0).sample(listed, min(arguments.sample, len(listed)))
    measure(sample, arguments.device, arguments.block)
