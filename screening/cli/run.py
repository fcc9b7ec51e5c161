"""`screening run`."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import screening
from screening.cli.lake import describe
from screening.cli.options import Derivatize, Device, EiModel, Scheduler


def run(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT...",
            help="SMILES lists, CSV, TSV, Excel, Parquet or SDF, gzipped or not; - for standard input; a .toml job.",
        ),
    ],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="LAKE", help="The folder to make or resume.")
    ] = None,
    stages: Annotated[str | None, Option(metavar="ei", help="What to compute.  [default: all]")] = None,
    ei_model: EiModel = None,
    derivatize: Derivatize = None,
    measured: Annotated[
        bool, Option("--measured", help="The inputs are measured spectra: store them.")
    ] = False,
    append: Annotated[bool, Option("--append", help="Add new inputs to an existing lake.")] = False,
    structure_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of SMILES or InChI.")
    ] = None,
    id_column: Annotated[str | None, Option(metavar="NAME", help="The column of ids.")] = None,
    name_column: Annotated[str | None, Option(metavar="NAME", help="The column of names.")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Local workers.  [default: one a core]")] = None,
    scheduler: Scheduler = None,
    device: Device = None,
    partition_size: Annotated[
        int | None, Option(metavar="ROWS", help="For a new lake.  [default: 8192]")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Reject a molecule that takes longer.  [default: 60]")
    ] = None,
) -> None:
    """Turn compound files into a lake. Run the same command again to resume."""
    started = time.monotonic()
    try:
        lake = screening.run(
            [name if name == "-" else Path(name) for name in inputs],
            out,
            stages=stages,
            ei_model=ei_model,
            derivatize=derivatize,
            measured=measured or None,
            append=append or None,
            structure_column=structure_column,
            id_column=id_column,
            name_column=name_column,
            workers=workers,
            scheduler=scheduler,
            device=device,
            partition_size=partition_size,
            time_limit=time_limit,
        )
    except KeyboardInterrupt:
        print("Stopped. Finished partitions are kept: run the same command to resume.", file=sys.stderr)
        raise Exit(130) from None
    print(describe(lake.info()), f"Done in {time.monotonic() - started:,.1f} s.", sep="\n", file=sys.stderr)
