"""`screening train`."""

import click

from screening.cli.train import ei

train = click.Group("train", [ei.command], help="Train a model on your own measurements.")
