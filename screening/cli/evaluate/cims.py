"""`screening evaluate cims`."""

from typing import Any

import click

import screening
from screening.cli import options
from screening.cli.files import check_file


@click.command("cims")
@click.argument("data", nargs=-1, required=True)
@click.option("--model", "--cims-model", default="default", metavar="default|DIR", help="The model to score.")
@click.option(
    "--signal", "signals", multiple=True, metavar="[REAGENT=]COLUMN", help="For a trained model: a signal column."
)
@click.option("--structure-column", metavar="NAME", help="For a trained model: the column of SMILES or InChI.")
@click.option("--out", "-o", metavar="FILE", help="Write the scores too: .csv, .tsv or .parquet.")
@options.overwrite
def command(data: tuple[str, ...], out: str | None, overwrite: bool, **settings: Any) -> None:
    """Print how well a CIMS model matches measurements.

    For the default model, DATA are tables with the column proton_affinity_kj_mol, acidity_kj_mol or
    bromide_binding_kj_mol, the PTR library, or the MCM species list. For a trained model they are tables of signals.
    """
    import pyarrow as pa

    from screening.formats.tables import TABLE_FORMATS, write_table
    from screening.report.tables import as_text

    check_file(out, TABLE_FORMATS, overwrite)
    scores = screening.evaluate("cims", list(data), **settings)
    print(as_text(scores))
    if out:
        write_table([pa.Table.from_pandas(scores, preserve_index=False)], out, overwrite=overwrite)
