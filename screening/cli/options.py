"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

LakePath = Annotated[Path, Argument(metavar="LAKE", help="A folder that `screening run` made.")]
EiModel = Annotated[
    str | None, Option(metavar="default|paper|DIR", help="A shipped spectrum model, or one that you trained.")
]
Derivatize = Annotated[
    str | None, Option(metavar="tms|meox-tms|tbdms", help="Also predict these derivatives, as further rows.")
]
Device = Annotated[str | None, Option(metavar="cpu|cuda", help="Where the networks run.  [default: cpu]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use the cluster of this Dask scheduler.")]
Table = Annotated[
    str | None, Option(metavar="NAME", help="spectra (the default), compounds, ions or rejects.")
]
ExactMass = Annotated[
    bool, Option("--exact-mass", help="Give peaks at exact mass, with isotope fine structure.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]
