"""`screening run`."""

import signal
import sys
import time
from pathlib import Path
from typing import Any

import click

import screening
from screening.cli import options
from screening.cli.cross_sections import stage_options
from screening.cli.lake import describe
from screening.object_storage import is_url
from screening.pipeline.startup import spare_pandas


@click.command(short_help="Turn compound files into a lake, or resume.")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--out", "-o", metavar="LAKE", help="The folder or s3:// address to make or resume.")
@click.option("--stages", metavar="NAMES", help="What to compute.  [default: ei,cims,cross-sections]")
@options.ei_model
@options.cims_model
@stage_options
@options.derivatize
@click.option("--measured", is_flag=True, default=None, help="The inputs are measured spectra: store them.")
@click.option("--append", is_flag=True, default=None, help="Add new inputs to an existing lake.")
@click.option("--structure-column", metavar="NAME", help="The column of SMILES or InChI.")
@click.option("--id-column", metavar="NAME", help="The column of ids.")
@click.option("--name-column", metavar="NAME", help="The column of names.")
@click.option("--workers", type=int, metavar="N", help="Local workers.  [default: one a core]")
@options.scheduler
@options.device
@click.option("--partition-size", type=int, metavar="ROWS", help="For a new lake.  [default: 8192]")
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Reject a slower molecule.  [default: 60; ab initio 3600]"
)
@click.option("--memory-limit", type=float, metavar="GB", help="Reject a greedier one.  [default: 2; ab initio 8]")
def run(inputs: tuple[str, ...], **settings: Any) -> None:
    """Turn compound files into a lake. Run the same command again to resume.

    INPUT is a SMILES list, CSV, TSV, Excel, Parquet or SDF file, gzipped or not; - for standard input; or a
    .toml job file, whose settings the flags override.
    """
    started = time.monotonic()
    spare_pandas()
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, _interrupt_once)
    sys.unraisablehook = _listen_again
    try:
        lake = screening.run([name if name == "-" or is_url(name) else Path(name) for name in inputs], **settings)
    except KeyboardInterrupt:
        print("Stopped. Finished partitions are kept: run the same command to resume.", file=sys.stderr)
        sys.exit(130)
    print(describe(lake.info()), f"Done in {time.monotonic() - started:,.1f} s.", sep="\n", file=sys.stderr)


def _interrupt_once(*_: object) -> None:
    """A second Ctrl-C would break into the closing of the cluster, which takes seconds at most."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _listen_again(lost: Any) -> None:
    """An interrupt that meets a finaliser is lost, and must not leave the run deaf to the next."""
    if lost.exc_type is KeyboardInterrupt:
        signal.signal(signal.SIGINT, _interrupt_once)
    else:
        sys.__unraisablehook__(lost)
