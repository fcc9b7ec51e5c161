"""Arguments and options that several commands share. Each is named as the Python verbs name it."""

from collections.abc import Callable
from functools import reduce

import click

lake = click.argument("lake")
ei_model = click.option("--ei-model", metavar="default|paper|DIR", help="A shipped spectrum model, or your own.")
cims_model = click.option("--cims-model", metavar="default|DIR", help="The shipped CIMS model, or your own.")
derivatize = click.option(
    "--derivatize",
    type=click.Choice(["tms", "meox-tms", "tbdms"], case_sensitive=False),
    help="Also predict these derivatives, as further rows.",
)
device = click.option("--device", type=click.Choice(["cpu", "cuda"]), help="Where the spectrum network runs.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Use the cluster of this Dask scheduler.")
table = click.option(
    "--table", metavar="NAME", help="spectra, compounds, ions, cims, cross-sections, channels or rejects."
)
exact_mass = click.option("--exact-mass", is_flag=True, help="Give peaks at exact mass, with isotope fine structure.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the output file if it exists.")


def all_of(*options: Callable) -> Callable:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)
