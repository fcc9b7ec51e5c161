"""`screening search`."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from screening.cli import options
from screening.cli.filters import filters

if TYPE_CHECKING:
    import pyarrow as pa

_SCORES = (
    "dot, dot:A,B (on m/z^A × intensity^B), cosine, stein-scott, entropy, nist-identity, nist-similarity or "
    "nist-reverse.  [default: dot, which is dot:0.5,0.5]"
)
_WIDEST = 40


@click.command(short_help="Find the compounds that best match your spectra.")
@options.lake
@click.argument("sources", metavar="QUERY_FILE...", nargs=-1)
@click.option("--top", default=10, metavar="K", help="Hits for each query.  [default: 10]")
@click.option("--score", default="dot", metavar="NAME", help=_SCORES)
@click.option("--out", "-o", metavar="FILE", help=".csv .tsv .parquet .jsonl. Without it, a pipe gets CSV.")
@click.option("--peaks", metavar="TEXT", help="A pasted query, such as '43:999 57:310 71:95'.")
@click.option("--scan-range", metavar="LOW:HIGH", help="The m/z to compare.  [default: from the first peak]")
@click.option("--ppm", type=float, metavar="N", help="Rank the best hits again, on exact masses.")
@click.option("--ri-window", type=float, metavar="N", help="Drop hits whose retention index differs by more.")
@filters
@click.option("--workers", type=int, metavar="N", help="Threads.  [default: one a core]")
@options.scheduler
@options.overwrite
def search(
    lake: str, sources: tuple[str, ...], peaks: str | None, out: str | None, overwrite: bool, **settings: Any
) -> None:
    """Find the compounds whose spectra best match yours.

    QUERY_FILE is MSP, MSL, MGF, JCAMP-DX, a MassBank record or a peak list, a folder of them, or - for
    standard input. Name further lakes to search them too.
    """
    # Most of a one-query search is imports, which BLAS's idle threads and the garbage collector only slow.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    from screening.api.lake import is_lake
    from screening.api.search import hit_tables
    from screening.formats.output import check_output
    from screening.formats.spectra import parse_spectra

    gc.freeze()
    gc.enable()
    lakes = [lake, *filter(is_lake, sources)]
    queries: list = [each if each == "-" else Path(each) for each in sources if each not in lakes]
    if peaks is not None:
        queries.append(parse_spectra(peaks))
    if not queries and sys.stdin.isatty():
        print("Paste spectra, then press Enter and Ctrl-D.", file=sys.stderr)
    check_output(out or "-", overwrite)
    tables = hit_tables(lakes, queries or "-", one_off=True, **settings)
    if out is None and sys.stdout.isatty():
        for table in tables:
            _show(table, decimals=0 if "nist" in settings["score"].lower() else 3, several_lakes=len(lakes) > 1)
        return

    from screening.formats.tables import write_table

    count = write_table(tables, out or "-", overwrite=overwrite)
    if out not in (None, "-"):
        print(f"Wrote {count:,} hits to {out}.", file=sys.stderr)


def _show(table: "pa.Table", decimals: int, several_lakes: bool) -> None:
    queries: dict[tuple[int, str], list[dict[str, str]]] = {}
    for hit in table.to_pylist():
        notes: list[Any] = [
            hit["spectrum"] == "measured" and "measured",
            hit["derivative"],
            hit["outside_domain"] and f"outside the domain: {hit['outside_domain']}",
            len(hit["all_ids"]) > 1 and f"also {', '.join(hit['all_ids'][1:])}",
        ]
        cells = {
            "rank": str(hit["rank"]),
            "score": f"{hit['score']:.{decimals}f}",
            "id": hit["id"],
            "name": hit["name"],
            "formula": hit["formula"],
            "RI": "" if hit["retention_index"] is None else f"{hit['retention_index']:.0f}",
            "lake": Path(hit["lake"]).name if several_lakes else "",
            "confidence": "" if hit["confidence"] is None else f"{hit['confidence']:.2f}",
            "notes": "; ".join(filter(None, notes)),
        }
        cells = {
            name: text if len(text or "") <= _WIDEST else text[: _WIDEST - 1] + "…" for name, text in cells.items()
        }
        queries.setdefault((hit["query_number"], hit["query"]), []).append({**cells, "smiles": hit["smiles"]})
    for (_, name), hits in queries.items():
        columns = [[title, *(_printable(hit[title]) for hit in hits)] for title in hits[0]]
        columns = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns if any(column[1:])]
        print(_printable(name), *("  " + "  ".join(line).rstrip() for line in zip(*columns, strict=True)), "", sep="\n")


def _printable(text: str | None) -> str:
    """A name in a file must not be able to send commands to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text or "")
