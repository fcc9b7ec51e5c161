"""A prediction as text for a terminal."""

from collections.abc import Iterator

from screening.api.cross_sections.reading import read_curves
from screening.api.views import Results
from screening.cross_sections.partials import CONSERVING
from screening.report.wording import number

_IONS_SHOWN = 12
_BAR_WIDTH = 40


def describe_prediction(results: Results, stages: list[str]) -> str:
    lines = []
    for place, compound in enumerate(results.compounds.to_pylist()):
        own = Results(results.compounds.slice(place, 1), results.table, results.array, results.settings)
        sections = [list(_SECTIONS[stage](own)) for stage in stages]
        if any(sections):
            remarks = compound["formula"], f"{compound['exact_mass']:.4f} Da", compound["derivative"], compound["notes"]
            lines.append(f"{compound['smiles']}  ({', '.join(filter(None, remarks))})")
            lines += ["\n".join([*section, ""]) for section in sections if section]
    return "\n".join(lines)


def _spectrum(results: Results) -> Iterator[str]:
    for spectrum in results.joined("spectra", ["row"]).to_pylist():
        remarks = ["EI spectrum"]
        if spectrum["confidence"] is not None:
            remarks.append(f"expected cosine {spectrum['confidence']:.2f}")
        if spectrum["outside_domain"]:
            remarks.append(f"outside the training domain: {spectrum['outside_domain']}")
        yield ", ".join(remarks)
        yield f"{'m/z':>10}  {'ion':<16}share"
        ions = results.joined("ions", ["row"]).sort_by([("branching_ratio", "descending")])[:_IONS_SHOWN]
        for ion in ions.sort_by("mz").to_pylist():
            bar = "█" * round(_BAR_WIDTH * ion["branching_ratio"] / ions["branching_ratio"][0].as_py())
            yield f"{ion['mz']:10.4f}  {ion['formula'] + '+':<15}{ion['branching_ratio']:6.1%}  {bar}"


def _cims(results: Results) -> Iterator[str]:
    if not (lines := results.joined("cims", ["row"]).to_pylist()):
        return
    yield f"CIMS, {' and '.join(dict.fromkeys(line['basis'] for line in lines))}"
    yield f"{'m/z':>10}  {'ion':<18}{'reagent':<10}p_detect  log_signal"
    for line in lines:
        mz, signal = number(line["mz"], ".4f"), number(line["log_signal"], ".2f")
        chance = number(line["p_detect"], ".2f")
        flag = f"  outside the training domain: {line['outside_domain']}" if line["outside_domain"] else ""
        yield f"{mz:>10}  {line['ion'] or '':<18}{line['reagent']:<10}{chance:>8}{signal:>12}{flag}"


def _cross_sections(results: Results) -> Iterator[str]:
    for each in read_curves(results, CONSERVING):
        yield from (f"  {remark}" for remark in each.remarks)
        yield f"  {'ion':<14}{'from eV':>8}{'Å² at 70 eV':>13}"
        strongest = sorted(each.channels, key=lambda curve: -curve.at_70ev)[:_IONS_SHOWN]
        for curve in each.total, *strongest:
            yield f"  {curve.ion:<14}{curve.threshold:8.2f}{curve.at_70ev:13.3f}  {curve.note or ''}".rstrip()
        yield from (f"  {curve.ion:<14}{curve.threshold:8.2f}{'-':>13}  {curve.note}" for curve in each.missing)


_SECTIONS = {"ei": _spectrum, "cims": _cims, "cross-sections": _cross_sections}
