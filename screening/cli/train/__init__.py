"""`screening train`."""

import click

from screening.cli.train import cims, cross_sections, ei

train = click.Group(
    "train", [ei.command, cims.command, cross_sections.command], help="Train a model on your own measurements."
)
