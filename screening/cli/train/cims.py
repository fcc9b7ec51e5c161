"""`screening train cims`."""

import sys
from typing import Any

import click

import screening


@click.command("cims")
@click.argument("tables", nargs=-1, required=True)
@click.option("--out", "-o", required=True, metavar="DIR", help="A new folder for the model and its report.")
@click.option("--recipe", default="default", metavar="default|paper|FILE.toml", help="The model and its settings.")
@click.option(
    "--signal",
    "signals",
    multiple=True,
    metavar="[REAGENT=]COLUMN",
    help="A signal column. Repeatable.  [default: the columns of numbers]",
)
@click.option(
    "--ion", "ions", multiple=True, metavar="REAGENT=ION", help="What a reagent forms: 'I-=[M+I]-'. Repeatable."
)
@click.option(
    "--descriptors",
    default="",
    metavar="NAME,...",
    help="Try only these of RDKitPROP, TopFP, MACCS, CM, MBTR, combined.",
)
@click.option(
    "--technique", metavar="TEXT", help="How the signals were measured, if not by CIMS. It labels every result."
)
@click.option("--structure-column", metavar="NAME", help="The column of SMILES or InChI, if it is not recognised.")
@click.option("--workers", type=int, metavar="N", help="Processes.  [default: one a core]")
def command(tables: tuple[str, ...], out: str, **settings: Any) -> None:
    """Train detection and signal models, and print how they did on held-out molecules.

    TABLES have a structure column and one signal column for each reagent: 0 is undetected, and blank is unknown.
    A table for a single reagent can be given as REAGENT=FILE.
    """
    from screening.report.cims_training import summary_text
    from screening.report.tables import as_text

    scores = screening.train("cims", list(tables), out=out, **settings)
    print(summary_text(scores) if "report" in scores.attrs else as_text(scores))
    print(f"Wrote the model. Use it with --cims-model {out}", file=sys.stderr)
