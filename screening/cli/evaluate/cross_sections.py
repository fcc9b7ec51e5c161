"""`screening evaluate cross-sections`."""

from typing import Any

import click

import screening
from screening.cli import options
from screening.cli.cross_sections import FORMS, METHODS
from screening.cli.files import check_file


@click.command("cross-sections")
@click.argument("data", nargs=-1, required=True)
@click.option("--model", default="default", metavar="default|DIR", help="The estimators to score.")
@click.option("--ei-model", default="default", metavar="default|paper|DIR", help="The source of branching ratios.")
@click.option("--method", type=METHODS, default="fast")
@click.option("--form", type=FORMS, default="conserving")
@click.option("--out", "-o", metavar="FILE", help="Write every compared point: .csv, .tsv or .parquet.")
@options.overwrite
def command(data: tuple[str, ...], out: str | None, overwrite: bool, **settings: Any) -> None:
    """Print how well cross sections agree with measured and with computed curves.

    DATA are tables with the columns smiles, energy_eV, sigma_A2 and, for partial curves, ion; or a folder whose
    *curves*.csv files are such tables.
    """
    import pyarrow as pa

    from screening.api.evaluation.cross_sections import MAJOR_SHARE
    from screening.formats.tables import TABLE_FORMATS, write_table
    from screening.report.tables import as_text

    check_file(out, TABLE_FORMATS, overwrite)
    result = screening.evaluate("cross-sections", list(data), **settings)
    shown = result.curves.query(f"kind == 'measured' and (ion == 'total' or share > {MAJOR_SHARE})")
    shown = shown.drop(columns="kind").assign(dataset=shown["dataset"].str[:28])
    print(*(as_text(table) for table in (shown, result.figures) if len(table)), sep="\n\n")
    if out:
        write_table([pa.Table.from_pandas(result.points, preserve_index=False)], out, overwrite=overwrite)
