"""`screening info` and `screening verify`."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

import screening
from screening.cli import options

if TYPE_CHECKING:
    from screening.lake.summary import Summary

_RESULTS = {"parse": "compounds", "ei": "spectra", "cims": "CIMS predictions", "cross-sections": "cross sections"}


@click.command(short_help="Show what a lake holds.")
@options.lake
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def info(lake: str, as_json: bool) -> None:
    """Show a lake's inputs, its results, and its rejects by reason."""
    summary = screening.open_lake(lake).info()
    print(json.dumps(asdict(summary), indent=2) if as_json else describe(summary))


@click.command(short_help="Check every file of a lake.")
@options.lake
@click.option("--repair", is_flag=True, help="Mark damaged results, so that the next run redoes them.")
def verify(lake: str, repair: bool) -> None:
    """Check every file and count of a lake, and name what is damaged or not done."""
    problems = screening.open_lake(lake).verify(repair)
    if not problems:
        print(f"{lake} is complete, and every file matches its checksum.")
        return
    print(*problems, sep="\n")
    print(
        f"{lake} has {len(problems):,} problem(s)." + " Its run will now redo damaged results." * repair,
        file=sys.stderr,
    )
    sys.exit(1)


def describe(summary: "Summary") -> str:
    megabytes = sum(stage.bytes for stage in summary.stages.values()) / 1e6
    state = "complete" if summary.complete else "INCOMPLETE (its run will resume it)"
    lines = [f"{summary.path}: {state}, {megabytes:,.1f} MB of results", f"{summary.rows:>12,} rows"]
    lines += [f"{rows:>16,} from {label}" for label, rows in summary.inputs]
    for name, stage in summary.stages.items():
        remarks = [stage.settings["model"]] if "model" in stage.settings else []
        if "digest" in stage.settings:
            remarks = [f"model {remarks[0]} {stage.settings['digest'][:8]}"]
        if stage.partitions_to_do:
            remarks.append(f"{stage.partitions:,} of {stage.partitions + stage.partitions_to_do:,} partitions")
        lines.append(f"{stage.results:>12,} {_RESULTS[name]}" + (f" ({', '.join(remarks)})" if remarks else ""))
        lines += [f"{count:>16,} rejected: {kind}" for kind, count in stage.rejects.items()]
    return "\n".join(lines)
