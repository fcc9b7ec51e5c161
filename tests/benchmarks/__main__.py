"""`make bench`: every part, or those named. Each prints Markdown tables. Run it on an idle machine."""

import sys
from importlib import import_module

PARTS = ("throughput", "scaling", "search")

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        import_module(f"tests.benchmarks.{part}").main()
