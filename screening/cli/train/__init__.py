"""`screening train`."""

import click

from screening.cli.train import cims, ei

train = click.Group("train", [ei.command, cims.command], help="Train a model on your own measurements.")
