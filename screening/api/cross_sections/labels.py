"""What is said of each compound and each channel, beside their curves."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.cross_sections.notation import FORMULA, RING, composition, customary
from screening.formats.arrays import text_array
from screening.formats.strings import TEXT, concatenated, mapped, null_where

if TYPE_CHECKING:
    from screening.api.views import Results

TOTAL, PARTIAL = "total", "partial"
# Columns of `described`, each null where there is nothing to say.
ORIGINS = ("total_from", "partials_from")
CAUTIONS = ("misnamed", "unfamiliar_total", "unfamiliar_spectrum")
MISSING = "missing: the spectrum says nothing of it"
_PREDICTED = "predicted spectrum"


def described(results: "Results", form: str | None) -> pa.RecordBatch:
    """The compounds that have a total, with `target`, which is their name for a solver, ORIGINS and CAUTIONS."""
    table = results.joined("cross-sections", ["row", "id", "name", "input", "smiles", "formula"])
    columns = {name: _plain(table[name]) for name in table.column_names}
    ratios_from = columns["ratios_from"] if form else pa.nulls(len(table), TEXT)
    spectra = results.table("spectra")
    unfamiliar = _plain(spectra["outside_domain"].take(pc.index_in(table["row"], spectra["row"])))
    columns["target"], columns["misnamed"] = _targets(columns)
    return pa.record_batch(
        columns
        | {
            "total_from": concatenated("BEB total by the ", columns["method"], " method"),
            "partials_from": concatenated(
                f"{form} partials from the ", null_where(pc.equal(ratios_from, "atom"), ratios_from)
            ),
            "unfamiliar_total": concatenated("total outside the training domain: ", columns["outside_domain"]),
            "unfamiliar_spectrum": concatenated(
                "spectrum outside the training domain: ", null_where(pc.not_equal(ratios_from, _PREDICTED), unfamiliar)
            ),
        }
    )


def labelled_channels(results: "Results", compounds: pa.RecordBatch) -> tuple[NDArray[np.int64], pa.RecordBatch]:
    """Each channel's place among the compounds, and its `ratio` and labels, by compound and then by threshold."""
    table = results.joined("channels", ["row"])
    table = table.take(np.lexsort([table["appearance_energy_ev"].to_numpy(), table["row"].to_numpy()]))
    owner = np.searchsorted(compounds["row"].to_numpy(), table["row"].to_numpy())
    parents, ratios = compounds["formula"].take(owner), _plain(table["branching_ratio"]).cast(pa.float64())
    # An atom's channel is stored without its isotope, but D gives D+.
    formulas = pc.if_else(pc.equal(compounds["ratios_from"], "atom").take(owner), parents, _plain(table["formula"]))
    guesses_protons = pc.and_(pc.equal(compounds["ratios_from"], _PREDICTED), pc.not_equal(compounds["formula"], "H2"))
    is_estimate = pc.and_(pc.equal(formulas, "H"), guesses_protons.take(owner))
    notes = pc.case_when(pc.make_struct(ratios.is_null(), is_estimate), MISSING, "estimated: spectra seldom record it")
    return owner, pa.record_batch(
        {
            "ratio": ratios,
            "ion": mapped(lambda formula: f"{customary(formula)}+", formulas),
            "is_parent": pc.equal(formulas, parents),
            "threshold_ev": thresholds_of(table["appearance_energy_ev"]),
            "products": _plain(table["products"]),
            "note": notes.cast(TEXT),
        }
    )


def thresholds_of(stored: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    """Without what 32-bit storage added to them."""
    return stored.to_numpy().astype(float).round(4)


def _targets(compounds: dict[str, pa.Array]) -> tuple[pa.Array, pa.Array]:
    """The user's spelling of the formula (COF2, c-C4F8) or else the customary one; and where the two disagree."""
    targets, misnamed = mapped(customary, compounds["formula"]), pa.nulls(len(compounds["row"]), TEXT)
    # An id that is only the SMILES is no name: CO is methanol there.
    ids = null_where(pc.equal(compounds["id"], compounds["input"]), compounds["id"])
    for names in ids, compounds["name"]:
        spelt = pc.match_substring_regex(names, f"^({RING})?{FORMULA.pattern}$").fill_null(False)
        own, cautions = targets.filter(spelt).to_pylist(), misnamed.filter(spelt).to_pylist()
        for at, name in enumerate(names.filter(spelt).to_pylist()):
            named, atoms = composition(name.removeprefix(RING)), composition(own[at].removeprefix(RING))
            if named and named == atoms:
                own[at] = name
            elif named and atoms and named["H"] < atoms["H"] and named | Counter(H=atoms["H"]) == atoms:
                cautions[at] = f"named {name}, but the structure is {own[at]}"
        targets = pc.replace_with_mask(targets, spelt, text_array(own).cast(TEXT))
        misnamed = pc.replace_with_mask(misnamed, spelt, text_array(cautions).cast(TEXT))
    return targets, misnamed


def _plain(column: pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks().cast(TEXT if column.type == pa.string() else column.type)
