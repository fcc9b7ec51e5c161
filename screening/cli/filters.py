"""The options that choose compounds, for `search`, `coverage` and `export`."""

import click

from screening.cli.options import all_of

filters = all_of(
    click.option("--mass", metavar="LOW:HIGH", help="Only these monoisotopic masses. One number means ±0.5."),
    click.option(
        "--formula",
        metavar="C8H10N4O2",
        multiple=True,
        callback=lambda _, __, given: given or None,
        help="Only this formula. Repeat it for several.",
    ),
    click.option("--elements", metavar="C,H,N,O", help="Only compounds that have no other elements."),
    click.option("--require", metavar="Cl,S", help="Only compounds that have all of these elements."),
    click.option("--min-confidence", type=float, metavar="0..1", help="Only predictions at least this confident."),
    click.option("--retention-index", metavar="LOW:HIGH", help="Only compounds with a retention index in this range."),
    click.option("--where", metavar="COLUMN=VALUE", multiple=True, help="Or !=, <, <=, >, >=. Repeat it for several."),
)
