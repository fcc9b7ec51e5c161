"""Hits as text for a terminal."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import pyarrow as pa

from screening.report.wording import (
    Hit,
    by_ion,
    by_query,
    hit_notes,
    isomers_note,
    isotopologue_note,
    number,
    printable,
    score_form,
    shortened,
)

_WIDEST = 40


def spectrum_lines(table: pa.Table, several_lakes: bool) -> Iterator[str]:
    form = score_form(table["score"].to_pylist())
    for hits in by_query(table.to_pylist()).values():
        cells = [
            _names(hit, form, several_lakes)
            | {"formula": hit["formula"], "RI": number(hit["retention_index"], ".0f")}
            | {"confidence": number(hit["confidence"], ".2f"), "notes": "; ".join(hit_notes(hit))}
            for hit in hits
        ]
        yield from (printable(hits[0]["query"]), *_aligned(cells, hits, "  "), "")


def peak_lines(table: pa.Table, several_lakes: bool) -> Iterator[str]:
    several_reagents = len(table["reagent"].unique()) > 1
    for of_peak in by_query(table.to_pylist()).values():
        yield printable(of_peak[0]["query"])
        for hits in by_ion(of_peak):
            ion = hits[0]
            heading = [
                ion["ion"] + (f" with {ion['isotopologue']}" if ion["isotopologue"] else ""),
                f"{ion['adduct']} of {ion['formula']}" + f" by {ion['reagent']}" * several_reagents,
                f"m/z {ion['mz']:.4f}",
                f"{ion['ppm']:+.1f} ppm",
                isomers_note(hits),
                ion["basis"],
                isotopologue_note(ion),
            ]
            cells = [
                _names(hit, ".3g", several_lakes)
                | {"p_detect": number(hit["p_detect"], ".2f"), "log_signal": number(hit["log_signal"], ".2f")}
                | {"notes": "; ".join([hit["basis"]] * (hit["basis"] != ion["basis"]) + hit_notes(hit))}
                for hit in hits
            ]
            yield from (f"  {printable(', '.join(filter(None, heading)))}", *_aligned(cells, hits, "    "))
        yield ""


def coverage_lines(table: pa.Table) -> Iterator[str]:
    lines = table.to_pylist()
    width = max(len(line["reagents"]) for line in lines)
    yield f"{'reagents':<{width}}{'compounds':>12}{'share':>9}{'only':>9}{'both':>9}"
    for line in lines:
        shares = "".join(f"{number(line[name], '.1%'):>9}" for name in ("share", "only", "both"))
        yield f"{printable(line['reagents']):<{width}}{line['compounds']:>12,}{shares}".rstrip()
    yield f"Basis: {printable(lines[0]['basis'])}."


def _names(hit: Hit, form: str, several_lakes: bool) -> dict[str, str]:
    names = {"rank": str(hit["rank"]), "score": number(hit["score"], form), "id": hit["id"], "name": hit["name"]}
    return names | {"lake": PurePosixPath(hit["lake"]).name if several_lakes else ""}


def _aligned(cells: list[dict[str, str]], hits: list[Hit], indent: str) -> Iterator[str]:
    """Without empty columns, and with the SMILES whole at the end."""
    columns = [[title, *(printable(shortened(line[title], _WIDEST)) for line in cells)] for title in cells[0]]
    columns.append(["smiles", *(printable(hit["smiles"]) for hit in hits)])
    widths = {place: max(map(len, column)) for place, column in enumerate(columns) if any(column[1:])}
    for line in zip(*columns, strict=True):
        yield indent + "  ".join(line[place].ljust(width) for place, width in widths.items()).rstrip()
