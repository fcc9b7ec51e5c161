"""`screening train ei`."""

import sys
from typing import Any

import click

import screening
from screening.cli import options

structures = click.option(
    "--structures", multiple=True, metavar="FILE", help="A compound list, for records without a structure. Repeatable."
)


@click.command("ei")
@click.argument("data", nargs=-1, required=True)
@click.option("--out", "-o", required=True, metavar="DIR", help="A new folder for the model.")
@click.option("--recipe", default="default", metavar="default|paper|FILE.toml", help="The model and its settings.")
@click.option("--from", "start_from", metavar="default|DIR", help="Fine-tune this model.")
@structures
@click.option("--exclude", multiple=True, metavar="FILE", help="Drop the molecules of this spectrum file. Repeatable.")
@click.option("--unlabelled", multiple=True, metavar="FILE", help="A compound list to distil on. Repeatable.")
@options.device
def command(data: tuple[str, ...], out: str, device: str | None, **settings: Any) -> None:
    """Train a spectrum model, and print how it did on held-out molecules.

    DATA are spectra with structures: MSP, MGF, SDF or MassBank files, folders or tar archives.
    """
    from screening.report.tables import as_text

    print(as_text(screening.train("ei", list(data), out=out, device=device or "cpu", **settings)))
    print(f"Wrote the model. Use it with --ei-model {out}", file=sys.stderr)
