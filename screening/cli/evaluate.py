"""`screening evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import screening
from screening.cli.options import Device, Overwrite
from screening.cli.train import Spectra

app = Typer(help="Score a model against measurements.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def ei(
    data: Spectra,
    model: Annotated[
        str, Option("--model", "--ei-model", metavar="default|paper|DIR", help="The model to score.")
    ] = "default",
    decoys: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A compound list to add to the searched library. Repeatable."),
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the cosines: .png, .svg or .pdf.")] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Write each record's scores: .csv, .tsv or .parquet."),
    ] = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Print how well a spectrum model predicts and identifies measured spectra."""
    import pyarrow as pa

    from screening.formats.output import check_output, format_of
    from screening.formats.tables import TABLE_FORMATS, write_table
    from screening.report.cosines import PLOT_FORMATS, plot_cosines
    from screening.report.tables import as_text

    for file, formats in ((plot, PLOT_FORMATS), (out, TABLE_FORMATS)):
        if file:
            format_of(file, formats, None)
            check_output(file, overwrite)
    result = screening.evaluate("ei", data, model=model, decoys=decoys or (), device=device or "cpu")
    print(*(as_text(table) for table in (result.comparison, result.summary) if len(table)), sep="\n\n")
    if out:
        write_table([pa.Table.from_pandas(result.records, preserve_index=False)], out, overwrite=overwrite)
    if plot:
        plot_cosines(result, plot, overwrite)
