"""`make bench`: every part, or those named. Run it on an idle machine."""

import subprocess
import sys

from tests.benchmarks import scaling, size, throughput
from tests.benchmarks.measuring import data


def script(name, *arguments):
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *arguments], check=True)


def search():
    if not size.MILLION.exists():
        size.main()
    script("search", size.MILLION)


PARTS = {
    "throughput": throughput.main,
    "scaling": scaling.main,
    "size": size.main,
    "search": search,
    "files": lambda: script("files", data("ei/massbank_test.msp"), data("compounds/moses.smi.gz")),
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
