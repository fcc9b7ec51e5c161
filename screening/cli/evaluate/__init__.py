"""`screening evaluate`."""

import click

from screening.cli.evaluate import ei

evaluate = click.Group("evaluate", [ei.command], help="Score a model against measurements.")
