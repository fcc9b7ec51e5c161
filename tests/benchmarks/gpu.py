"""What a GPU worker gains, and how far its results are from the CPU's. It needs CUDA."""

import numpy as np

import screening
from tests.benchmarks.measuring import CORES, SCRATCH, fresh, seconds, show, smiles_file, smiles_of
from tests.support import COMMAND

COMPARED = 50_000


def run(smiles, workers, device):
    flags = "--stages", "ei", "--workers", workers, "--device", device
    return seconds(*COMMAND, "run", smiles_file("compounds", smiles), "--out", fresh(device), *flags)


def main():
    smiles, rows = smiles_of("moses", 500_000), []
    run(smiles[:300], 1, "cuda")  # Fills numba's cache.
    for workers, count in (2, 65_536), (CORES - 2, len(smiles)):
        cpu, cuda = (run(smiles[:count], workers, device) for device in ("cpu", "cuda"))
        rows.append([workers, f"{count:,}", f"{cpu:.1f}", f"{cuda:.1f}", f"{cpu / cuda:.2f}×"])
    show("`run --stages ei` on moses", ["CPU workers", "molecules", "alone (s)", "with a GPU worker (s)", "gain"], rows)
    cpu, cuda = (screening.open_lake(SCRATCH / device) for device in ("cpu", "cuda"))
    apart = np.abs(cpu.spectra(np.arange(COMPARED)) - cuda.spectra(np.arange(COMPARED))) * 9999
    confidence = np.subtract(*(lake.reader.table("spectra", 0)["confidence"].to_numpy() for lake in (cpu, cuda)))
    print(f"\nIntensities differ by at most {np.nanmax(apart):.0f} in 9999.")
    print(f"Confidences differ by at most {abs(confidence).max():.1g}.")


if __name__ == "__main__":
    main()
