"""`screening predict`."""

import gc
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from screening.cli import options
from screening.cli.cross_sections import curve_options, stage_options
from screening.cli.files import check_file
from screening.errors import ScreeningError
from screening.pipeline.startup import spare_pandas

if TYPE_CHECKING:
    from screening.api.views import Results


@click.command()
@click.argument("structures", metavar="SMILES...", nargs=-1, required=True)
@click.option("--stages", metavar="NAMES", help="Any of ei,cims,cross-sections.  [default: ei]")
@click.option("--out", "-o", metavar="FILE", help="As for export. Without it: a chart, or MSP or CSV into a pipe.")
@click.option("--plot", metavar="FILE", help="Draw the results: .png, .svg or .pdf.")
@options.table
@options.ei_model
@options.cims_model
@stage_options
@options.derivatize
@options.device
@options.exact_mass
@curve_options
@options.overwrite
def predict(
    structures: tuple[str, ...],
    out: str | None,
    plot: str | None,
    table: str | None,
    exact_mass: bool,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Predict a few molecules, without a cluster or a lake."""
    if settings["method"] in (None, "fast"):  # Then nearly all the time goes on imports.
        gc.disable()
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    spare_pandas()
    import pyarrow as pa

    from screening.api.cross_sections.writing import write_curves
    from screening.api.export import wanted_curves
    from screening.api.predict import MAIN_TABLES, job_for, predictions, shown_stages
    from screening.api.views import write_results
    from screening.formats.output import check_output
    from screening.report.style import PLOT_FORMATS
    from screening.report.terminal import describe_prediction

    if files := [name for name in structures if "." in name and os.path.isfile(name)]:  # noqa: PTH113
        raise ScreeningError(f"{files[0]} is a file: use `screening run {files[0]} --out LAKE`.")
    curves = wanted_curves(out, table, {name: settings.pop(name) for name in ("curves", "form", "rates", "merge_into")})
    job = job_for("cross-sections" if curves else table, settings)
    stages = shown_stages(job)
    if out and len(stages) > 1 and not (table or curves):
        raise ScreeningError("A file holds the results of one stage: choose them with --table.")
    check_output(out or "-", overwrite)
    check_file(plot, PLOT_FORMATS, overwrite)
    pieces = predictions(pa.table({"id": structures, "smiles": structures}), job)
    _name_rejects(pieces, stages)
    if table != "rejects" and not any(len(piece.table(MAIN_TABLES[stage])) for piece in pieces for stage in stages):
        sys.exit(1)
    if plot:
        from screening.report.predictions import plot_predictions

        plot_predictions(pieces, stages, plot, overwrite)
    if curves:
        write_curves(pieces, out or "-", curves, overwrite)
    elif out or table or (len(stages) == 1 and not sys.stdout.isatty()):
        write_results(pieces, out or "-", table or (None if stages == ["ei"] else stages[0]), exact_mass, overwrite)
    else:
        print(*(describe_prediction(piece, stages) for piece in pieces), sep="\n", end="")


def _name_rejects(pieces: list["Results"], stages: list[str]) -> None:
    for piece in pieces:
        for reject in piece.view("rejects").to_pylist():
            if reject["stage"] in ("parse", *stages):
                where = f" by {reject['stage']}" * (len(stages) > 1)
                print(f"Rejected {reject['id']}{where}: {reject['reason']}", file=sys.stderr)
