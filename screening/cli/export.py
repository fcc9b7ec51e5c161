"""`screening export`."""

import sys
from typing import Any

import click

import screening
from screening.cli import options
from screening.cli.filters import filters


@click.command(short_help="Write a lake's spectra or a table to a file.")
@options.lake
@click.option("--out", "-o", required=True, metavar="FILE", help=".msp .msl .mgf .jdx .csv .tsv .parquet .jsonl, or -.")
@options.table
@options.exact_mass
@filters
@options.overwrite
def export(lake: str, **settings: Any) -> None:
    """Write a lake's spectra, or one of its tables, in the format of the extension."""
    print(f"Wrote {screening.open_lake(lake).export(**settings):,} records.", file=sys.stderr)
