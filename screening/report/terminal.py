"""A prediction as text for a terminal."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from screening.api.cross_sections.reading import Curves, read_curves
from screening.api.views import Results
from screening.cross_sections.partials import CONSERVING
from screening.report.wording import number

_IONS_SHOWN = 12
_BAR_WIDTH = 40


Section = tuple[int, Iterable[str]]  # A compound's row, and its lines.


def describe_prediction(results: Results, stages: list[str]) -> str:
    lines, by_stage = [], [{row: "\n".join([*own, ""]) for row, own in _SECTIONS[stage](results)} for stage in stages]
    for compound in results.compounds.to_pylist():
        if sections := [each[compound["row"]] for each in by_stage if compound["row"] in each]:
            remarks = compound["formula"], f"{compound['exact_mass']:.4f} Da", compound["derivative"], compound["notes"]
            lines += [f"{compound['smiles']}  ({', '.join(filter(None, remarks))})", *sections]
    return "\n".join(lines)


def _spectra(results: Results) -> Iterator[Section]:
    ions = results.table("ions").sort_by([("row", "ascending"), ("branching_ratio", "descending")])
    owners = ions["row"].to_numpy()
    for spectrum in results.table("spectra").to_pylist():
        start, stop = owners.searchsorted([spectrum["row"], spectrum["row"] + 1])
        yield spectrum["row"], _spectrum(spectrum, ions[start:stop][:_IONS_SHOWN].to_pylist())


def _spectrum(spectrum: dict[str, Any], strongest: list[dict[str, Any]]) -> Iterator[str]:
    remarks = ["EI spectrum"]
    if spectrum["confidence"] is not None:
        remarks.append(f"expected cosine {spectrum['confidence']:.2f}")
    if spectrum["outside_domain"]:
        remarks.append(f"outside the training domain: {spectrum['outside_domain']}")
    yield ", ".join(remarks)
    yield f"{'m/z':>10}  {'ion':<16}share"
    for ion in sorted(strongest, key=itemgetter("mz")):
        bar = "█" * round(_BAR_WIDTH * ion["branching_ratio"] / strongest[0]["branching_ratio"])
        yield f"{ion['mz']:10.4f}  {ion['formula'] + '+':<15}{ion['branching_ratio']:6.1%}  {bar}"


def _cims(results: Results) -> Iterator[Section]:
    for row, lines in groupby(results.table("cims").to_pylist(), itemgetter("row")):
        yield row, _responses(list(lines))


def _responses(lines: list[dict[str, Any]]) -> Iterator[str]:
    yield f"CIMS, {' and '.join(dict.fromkeys(line['basis'] for line in lines))}"
    yield f"{'m/z':>10}  {'ion':<18}{'reagent':<10}p_detect  log_signal"
    for line in lines:
        mz, signal = number(line["mz"], ".4f"), number(line["log_signal"], ".2f")
        chance = number(line["p_detect"], ".2f")
        flag = f"  outside the training domain: {line['outside_domain']}" if line["outside_domain"] else ""
        yield f"{mz:>10}  {line['ion'] or '':<18}{line['reagent']:<10}{chance:>8}{signal:>12}{flag}"


def _cross_sections(results: Results) -> Iterator[Section]:
    return ((each.row, _curves(each)) for each in read_curves(results, CONSERVING))


def _curves(compound: Curves) -> Iterator[str]:
    yield from (f"  {remark}" for remark in compound.remarks)
    yield f"  {'ion':<14}{'from eV':>8}{'Å² at 70 eV':>13}"
    strongest = sorted(compound.channels, key=lambda curve: -curve.at_70ev)[:_IONS_SHOWN]
    for curve in compound.total, *strongest:
        yield f"  {curve.ion:<14}{curve.threshold:8.2f}{curve.at_70ev:13.3f}  {curve.note or ''}".rstrip()
    yield from (f"  {curve.ion:<14}{curve.threshold:8.2f}{'-':>13}  {curve.note}" for curve in compound.missing)


_SECTIONS = {"ei": _spectra, "cims": _cims, "cross-sections": _cross_sections}
