"""`make bench`: every part, or those named. Run it on an idle machine."""

import compileall
import subprocess
import sys

from tests.benchmarks import identification, interfaces, scaling, size, throughput
from tests.benchmarks.measuring import SCRATCH, data, run_command, seconds, smiles_file, smiles_of
from tests.support import ROOT


def script(name, *arguments):
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *arguments], check=True)


def search():
    if not (lake := SCRATCH / "moses-1000000").exists():
        seconds(*run_command(smiles_file("moses", smiles_of("moses", 1_000_000)), "--stages", "ei", lake=lake.name))
    script("search", lake)


PARTS = {
    "throughput": throughput.main,
    "light": throughput.light,
    "interfaces": interfaces.main,
    "scaling": scaling.main,
    "size": size.main,
    "partitions": size.tiny_partitions,
    "store": lambda: script("store"),
    "search": search,
    "page": lambda: script("page", SCRATCH / "moses"),
    "identification": identification.main,
    "files": lambda: script("files", data("ei/massbank_test.msp"), data("compounds/moses.smi.gz")),
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    compileall.compile_dir(ROOT / "screening", quiet=1)  # As pip does for an installed copy.
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
