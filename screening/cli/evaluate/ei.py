"""`screening evaluate ei`."""

from typing import Any

import click

import screening
from screening.cli import options
from screening.cli.files import check_file
from screening.cli.train.ei import structures


@click.command("ei")
@click.argument("data", nargs=-1, required=True)
@click.option("--model", "--ei-model", default="default", metavar="default|paper|DIR", help="The model to score.")
@structures
@click.option("--decoys", multiple=True, metavar="FILE", help="A compound list to add to the library. Repeatable.")
@click.option("--plot", metavar="FILE", help="Draw the cosines: .png, .svg or .pdf.")
@click.option("--out", "-o", metavar="FILE", help="Write each record's scores: .csv, .tsv or .parquet.")
@options.device
@options.overwrite
def command(
    data: tuple[str, ...], plot: str | None, out: str | None, device: str | None, overwrite: bool, **settings: Any
) -> None:
    """Print how well a spectrum model predicts and identifies measured spectra.

    DATA are spectra with structures: MSP, MGF, SDF or MassBank files, folders or tar archives.
    """
    import pyarrow as pa

    from screening.formats.tables import TABLE_FORMATS, write_table
    from screening.report.cosines import plot_cosines
    from screening.report.style import PLOT_FORMATS
    from screening.report.tables import as_text

    check_file(plot, PLOT_FORMATS, overwrite)
    check_file(out, TABLE_FORMATS, overwrite)
    result = screening.evaluate("ei", list(data), device=device or "cpu", **settings)
    print(*(as_text(table) for table in (result.comparison, result.summary) if len(table)), sep="\n\n")
    if out:
        write_table([pa.Table.from_pandas(result.records, preserve_index=False)], out, overwrite=overwrite)
    if plot:
        plot_cosines(result, plot, overwrite)
