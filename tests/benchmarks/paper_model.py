"""CPU time of the paper's model, from canonical SMILES to spectra and ions.

OMP_NUM_THREADS=1 python tests/benchmarks/paper_model.py COMPOUNDS
"""

import sys
import time

from screening.chem.graphs import Graphs
from screening.ei.measurements import read_structures
from screening.ei.models import load_model

SAMPLE, BLOCK = 5_000, 256

smiles = [text for _, text in read_structures([sys.argv[1]])]
smiles = smiles[:: max(1, len(smiles) // SAMPLE)]

started = time.process_time()
model = load_model("paper")
model.predict(Graphs.from_smiles(["CCO"]))
loaded = time.process_time()
blocks = (Graphs.from_smiles(smiles[first : first + BLOCK]) for first in range(0, len(smiles), BLOCK))
spectra = sum(model.predict(graphs).reasons.tolist().count(None) for graphs in blocks)
each = (time.process_time() - loaded) / spectra
print(f"{loaded - started:.2f} s to load, then {each * 1e6:.0f} µs for each of {spectra:,} spectra")
