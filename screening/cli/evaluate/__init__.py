"""`screening evaluate`."""

import click

from screening.cli.evaluate import cims, cross_sections, ei

evaluate = click.Group(
    "evaluate", [ei.command, cims.command, cross_sections.command], help="Score a model against measurements."
)
