"""`screening train cross-sections`."""

import sys
from typing import Any

import click

import screening


@click.command("cross-sections")
@click.argument("data", nargs=-1, required=True)
@click.option("--out", "-o", required=True, metavar="DIR", help="A new folder for the model.")
@click.option("--recipe", default="default", metavar="default|FILE.toml", help="What to label, and how to train.")
@click.option("--exclude", multiple=True, metavar="FILE", help="Keep out the molecules of this list. Repeatable.")
@click.option("--labels", metavar="DIR", help="Where calculations are kept and reused.  [default: labels in --out]")
def command(data: tuple[str, ...], out: str, **settings: Any) -> None:
    """Train the fast estimators, and print their errors by molecule-wise folds.

    DATA are a table of ionization energies (with a column ie_eV), one of appearance energies (ion, ae_eV), one of
    enthalpies of formation (formula, charge, dHf298_kJ_mol), and any compound lists to compute labels for.
    """
    from screening.report.tables import as_text

    report = screening.train("cross-sections", list(data), out=out, **settings)
    if len(report):
        print(as_text(report))
    print(f"Wrote the model. Use it with --cross-sections-model {out}", file=sys.stderr)
