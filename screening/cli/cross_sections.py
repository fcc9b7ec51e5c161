"""The options of the cross-sections stage, and of the commands that write its curves."""

import click

from screening.cli.options import all_of

METHODS = click.Choice(["fast", "ab-initio", "ab-initio-totals"], case_sensitive=False)
FORMS = click.Choice(["conserving", "equation-4", "m-beb"], case_sensitive=False)

stage_options = all_of(
    click.option(
        "--method",
        type=METHODS,
        help="For cross sections. The last estimates the thresholds, which are the slow part.  [default: fast]",
    ),
    click.option("--species", metavar="FILE.toml", help="Your own spectra, thresholds, reactions and the like."),
    click.option("--cross-sections-model", metavar="default|DIR", help="The shipped estimators, or your own."),
)

curve_options = all_of(
    click.option(
        "--curves",
        type=click.Choice(["total", "partial"], case_sensitive=False),
        help="Write cross sections, as LXCat (.txt) or a table.  [default for .txt: total]",
    ),
    click.option(
        "--form",
        type=FORMS,
        help="Of the partial cross sections.  [default: conserving]",
    ),
    click.option("--rates", is_flag=True, help="Write the curves' Maxwellian rate coefficients instead."),
    click.option(
        "--merge-into", metavar="SET.txt", help="Write a copy of this LXCat set with its ionization replaced."
    ),
)
