"""`screening coverage`."""

import sys
from typing import Any

import click

from screening.cli import options
from screening.cli.filters import filters
from screening.errors import ScreeningError


@click.command(short_help="Show how much of a lake each CIMS reagent would detect.")
@options.lake
@click.option("--min-p-detect", default=0.5, metavar="0..1", help="What counts as detected.  [default: 0.5]")
@click.option("--weight-by", metavar="COLUMN", help="Give shares of your column, such as a concentration.")
@click.option("--undetected", "list_undetected", is_flag=True, help="List the compounds that no reagent would detect.")
@click.option("--out", "-o", metavar="FILE", help=".csv .tsv .parquet .jsonl. Without it, a pipe gets CSV.")
@filters
@options.overwrite
def coverage(
    lake: str, weight_by: str | None, list_undetected: bool, out: str | None, overwrite: bool, **settings: Any
) -> None:
    """Show the share of a lake's compounds that each reagent ion and each pair would detect, and that none would."""
    from screening.api.lake import Lake
    from screening.api.peaks.coverage import coverage, undetected
    from screening.formats.output import check_output
    from screening.formats.tables import write_table
    from screening.report.hit_lines import coverage_lines

    check_output(out or "-", overwrite)
    if list_undetected and weight_by:
        raise ScreeningError("--undetected lists compounds, which have no shares to weigh: leave out --weight-by.")
    if list_undetected:
        write_table(undetected(Lake(lake), **settings), out or "-", overwrite=overwrite)
        return
    table = coverage(Lake(lake), weight_by=weight_by, **settings)
    if out is None and sys.stdout.isatty():
        print(*coverage_lines(table), sep="\n")
    else:
        write_table([table], out or "-", overwrite=overwrite)
