"""`screening train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import screening
from screening.cli.options import Device

app = Typer(help="Train a model on your own measurements.", no_args_is_help=True, rich_markup_mode=None)

Spectra = Annotated[
    list[str],
    Argument(
        metavar="DATA...", help="Spectra with structures: MSP, MGF, SDF, MassBank, folders or tar archives."
    ),
]


@app.command()
def ei(
    data: Spectra,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new folder for the model.")],
    recipe: Annotated[
        str, Option(metavar="default|paper|FILE.toml", help="The kind of model, and its settings.")
    ] = "default",
    start_from: Annotated[
        str | None, Option("--from", metavar="default|DIR", help="Fine-tune this model.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="FILE", help="Drop the molecules of this spectrum file. Repeatable.")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, Option(metavar="FILE", help="A compound list to distil on. Repeatable.")
    ] = None,
    device: Device = None,
) -> None:
    """Train a spectrum model, and print how it did on held-out molecules."""
    report = screening.train(
        "ei",
        data,
        out=out,
        recipe=recipe,
        start_from=start_from,
        device=device or "cpu",
        exclude=exclude or (),
        unlabelled=unlabelled or (),
    )
    from screening.report.tables import as_text

    print(as_text(report))
    print(f"Wrote the model. Use it with --ei-model {out}", file=sys.stderr)
