"""`screening evaluate`."""

import click

from screening.cli.evaluate import cross_sections, ei

evaluate = click.Group("evaluate", [ei.command, cross_sections.command], help="Score a model against measurements.")
