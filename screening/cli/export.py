"""`screening export`."""

import sys
from typing import Annotated

from typer import Option

import screening
from screening.cli.options import ExactMass, LakePath, Overwrite, Table


def export(
    lake: LakePath,
    out: Annotated[
        str,
        Option(
            "--out", "-o", metavar="FILE", help=".msp, .msl, .mgf, .jdx, .csv, .tsv, .parquet, .jsonl, or -."
        ),
    ],
    table: Table = None,
    exact_mass: ExactMass = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a lake's spectra, or one of its tables, in the format of the extension."""
    count = screening.open_lake(lake).export(out, table, exact_mass=exact_mass, overwrite=overwrite)
    print(f"Wrote {count:,} records.", file=sys.stderr)
