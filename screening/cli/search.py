"""`screening search`: spectra, or with --reagent, CIMS peaks."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from screening.cli import options
from screening.cli.files import check_file
from screening.cli.filters import filters
from screening.errors import ScreeningError

if TYPE_CHECKING:
    import pyarrow as pa

    from screening.report.html import View

_SCORES = (
    "dot, dot:A,B (on m/z^A × intensity^B), cosine, stein-scott, entropy, nist-identity, nist-similarity or "
    "nist-reverse.  [default: dot, which is dot:0.5,0.5]"
)
_OF_SPECTRA = ("score", "scan_range", "ri_window", "workers", "scheduler")
_OF_PEAKS = ("mz", "loss", "rank_by")

# The hits, the way to put them on a terminal, and their view once they have all been read.
Found = tuple[Iterable["pa.Table"], Callable[["pa.Table", bool], Iterator[str]], Callable[[], "View"] | None]


@click.command(short_help="Find the compounds that match your spectra or CIMS peaks.")
@options.lake
@click.argument("sources", metavar="QUERY_FILE...", nargs=-1)
@click.option("--top", type=int, metavar="K", help="Hits a spectrum [default: 10], or a peak's ion [default: all].")
@click.option("--score", metavar="NAME", help=_SCORES)
@click.option("--out", "-o", metavar="FILE", help=".csv .tsv .parquet .jsonl. Without it, a pipe gets CSV.")
@click.option("--report", metavar="FILE.html", help="Also write one page with structures and plots, to send on.")
@click.option("--plot", metavar="FILE", help="Also draw the best hits: .png, .svg or .pdf.")
@click.option("--peaks", metavar="TEXT", help="A pasted query, such as '43:999 57:310 71:95'.")
@click.option("--scan-range", metavar="LOW:HIGH", help="The m/z to compare.  [default: from the first peak]")
@click.option(
    "--ppm",
    type=float,
    metavar="N",
    help="Rescore spectra on exact masses. For CIMS peaks, the tolerance [default: 5].",
)
@click.option("--ri-window", type=float, metavar="N", help="Drop hits whose retention index differs by more.")
@click.option(
    "--reagent", metavar="ION", multiple=True, help="Look up CIMS peaks: Br-, O2-, H3O+, AceH+, I-, or any other."
)
@click.option(
    "--mz", metavar="PEAK", multiple=True, help="A CIMS peak: 263.0288 or C10H16O3Br-. Repeat it for several."
)
@click.option("--loss", metavar="NAMES", multiple=True, help="Also match ions that lost H2O, H2O2 or HNO3; or `all`.")
@click.option("--rank-by", metavar="COLUMN", help="Rank a peak's compounds by your column, not by predicted signal.")
@filters
@click.option("--workers", type=int, metavar="N", help="Threads.  [default: one a core]")
@options.scheduler
@options.overwrite
def search(
    lake: str,
    sources: tuple[str, ...],
    peaks: str | None,
    out: str | None,
    report: str | None,
    plot: str | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Find the compounds whose spectra best match yours, or that could give your CIMS peaks.

    QUERY_FILE is MSP, MSL, MGF, JCAMP-DX, a MassBank record or a peak list, a folder of them, or - for
    standard input. With --reagent, it is a table of m/z or of ion formulas. Name further lakes to search them too.
    """
    # Most of a one-query search is imports, which BLAS's idle threads and the garbage collector only slow.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    from pathlib import Path

    from screening.lake.catalog import is_lake
    from screening.object_storage import is_url

    settings = {name: value for name, value in given.items() if value not in (None, ())}
    _check(settings, out, report, plot, overwrite)
    settings = ({"ppm": 5} if "reagent" in settings else {"score": "dot"}) | settings  # A report names them.
    lakes = [lake, *filter(is_lake, sources)]
    files = [each if each == "-" or is_url(each) else Path(each) for each in sources if each not in lakes]
    if not (files or peaks is not None or "mz" in settings):
        files = ["-"]
        if sys.stdin.isatty():
            print(
                f"Paste {'peaks' if 'reagent' in settings else 'spectra'}, then press Enter and Ctrl-D.",
                file=sys.stderr,
            )
    find = _find_peaks if "reagent" in settings else _find_spectra
    tables, lines, view = find(lakes, files, peaks, dict(settings), bool(report), bool(plot))
    gc.freeze()
    gc.enable()

    if out is None and sys.stdout.isatty():
        for table in tables:
            for line in lines(table, len(lakes) > 1):
                print(line)
    else:
        from screening.formats.tables import write_table

        count = write_table(tables, out or "-", overwrite=overwrite)
        if out not in (None, "-"):
            print(f"Wrote {count:,} hits to {out}.", file=sys.stderr)
    if view:
        from screening.report.html import write_report
        from screening.report.style import save
        from screening.report.wording import settings_line

        shown = view()
        if report:
            used = {name: value for name, value in settings.items() if name not in ("mz", "workers", "scheduler")}
            write_report(shown, report, overwrite, settings_line(map(os.path.abspath, lakes), used))
        if plot:
            save(shown.figure(), plot, overwrite)
        print(f"Wrote {' and '.join(filter(None, [report, plot]))}.", file=sys.stderr)


def _check(settings: dict[str, Any], out: str | None, report: str | None, plot: str | None, overwrite: bool) -> None:
    from screening.formats.output import check_output
    from screening.report.style import PLOT_FORMATS, REPORT_FORMATS

    for name in _OF_SPECTRA if "reagent" in settings else _OF_PEAKS:
        if name in settings:
            remedy = (
                "spectra: leave it out, or --reagent"
                if "reagent" in settings
                else "CIMS peaks: give --reagent too, like Br-"
            )
            raise ScreeningError(f"--{name.replace('_', '-')} is for {remedy}.")
    if out and out.lower().endswith(REPORT_FORMATS + PLOT_FORMATS):
        option = "--report" if out.lower().endswith(REPORT_FORMATS) else "--plot"
        raise ScreeningError(f"--out writes a table: give {option} {out} instead.")
    check_output(out or "-", overwrite)
    check_file(report, REPORT_FORMATS, overwrite)
    check_file(plot, PLOT_FORMATS, overwrite)


def _find_spectra(
    lakes: list[str], files: list, text: str | None, settings: dict[str, Any], report: bool, plot: bool
) -> Found:
    from screening.api.queries import read_queries
    from screening.api.search import hit_tables
    from screening.formats.spectra import parse_spectra
    from screening.report.hit_lines import spectrum_lines

    queries: list = files if text is None else [*files, parse_spectra(text)]
    if not (report or plot):
        return hit_tables(lakes, queries, one_off=True, **settings), spectrum_lines, None

    from screening.report.hits import SpectrumHits, check_count

    queries = list(read_queries(queries))
    check_count(len(queries), settings.get("top", 10))
    tables = list(hit_tables(lakes, queries, one_off=True, **settings))
    shown = SpectrumHits((hit for table in tables for hit in table.to_pylist()), queries, settings.get("scan_range"))
    if plot:
        shown.panels()  # Refuses too many or none, before any file is written.
    return tables, spectrum_lines, lambda: shown


def _find_peaks(
    lakes: list[str], files: list, text: str | None, settings: dict[str, Any], report: bool, plot: bool
) -> Found:
    from screening.api.peaks.lookup import assignments
    from screening.cims.peaks.lists import parse_peaks, read_peaks
    from screening.report.hit_lines import peak_lines
    from screening.report.peaks import PeakHits, best_of_each_ion, check_peak_count, listed_per_ion

    peaks = read_peaks([*files, *map(parse_peaks, filter(None, [*settings.pop("mz", ()), text]))])
    if viewed := report or plot:
        check_peak_count(len(peaks))
    best = []

    def tables() -> Iterator["pa.Table"]:
        for table in assignments(lakes, peaks, **settings):
            if viewed:
                best.append(best_of_each_ion(table, listed_per_ion(len(peaks))))
            yield table

    def lines(table: "pa.Table", several_lakes: bool) -> Iterator[str]:
        return peak_lines(best_of_each_ion(table, settings.get("top", 25)), several_lakes)

    return tables(), lines, (lambda: PeakHits(best, peaks)) if viewed else None
