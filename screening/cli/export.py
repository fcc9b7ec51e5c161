"""`screening export`."""

import sys
from typing import Any

import click

import screening
from screening.cli import options
from screening.cli.cross_sections import curve_options
from screening.cli.filters import filters
from screening.pipeline.startup import spare_pandas


@click.command(short_help="Write a lake's spectra, a table or curves to a file.")
@options.lake
@click.option(
    "--out", "-o", required=True, metavar="FILE", help=".msp .msl .mgf .jdx .csv .tsv .parquet .jsonl .txt, or -."
)
@options.table
@options.exact_mass
@curve_options
@filters
@options.overwrite
def export(lake: str, **settings: Any) -> None:
    """Write a lake's spectra, a table or its cross sections, in the format of the extension (.txt is LXCat)."""
    spare_pandas()
    print(f"Wrote {screening.open_lake(lake).export(**settings):,} records.", file=sys.stderr)
