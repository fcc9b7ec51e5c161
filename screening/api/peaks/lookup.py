"""`Lake.assign`: the compounds that could give each CIMS peak."""

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.api.filters import Filters, column_named, several
from screening.api.lake import Lake
from screening.api.library import NAMES, libraries_of
from screening.api.peaks.candidates import Candidates, Formulas
from screening.api.peaks.reagents import stored_reagents
from screening.api.remarks import Remarks
from screening.api.windows import check_ppm
from screening.chem.formulas import ELECTRON_MASS
from screening.cims.adducts import REAGENT_IONS
from screening.cims.peaks.channels import Channel, channels_of
from screening.cims.peaks.labels import elements_of
from screening.cims.peaks.lists import read_peaks
from screening.cims.peaks.matching import Matches, matches
from screening.cims.peaks.rows import Peak
from screening.errors import ScreeningError
from screening.formats.arrays import number_array, offsets, text_array
from screening.formats.strings import null_where

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("screening")

DEFAULT_PPM = 5.0
_BATCH_HITS = 200_000


def assign(lakes: Any, peaks: Any, **options: Any) -> "pd.DataFrame":
    """The compounds in one lake or several that could give each peak. See `Lake.assign` for the options."""
    return pa.concat_tables(assignments(lakes, peaks, **options)).to_pandas(use_threads=False)


def assignments(
    lakes: Any,
    peaks: Any,
    *,
    reagent: str | Sequence[str],
    ppm: float | None = None,
    loss: str | Sequence[str] | None = None,
    rank_by: str | None = None,
    top: int | None = None,
    **filters: Any,
) -> Iterator[pa.Table]:
    """The hits in batches, of which there is at least one."""
    ppm = DEFAULT_PPM if ppm is None else ppm
    check_ppm(ppm)
    if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
        raise ScreeningError(f"Cannot list {top} compounds a formula: give --top 1 or more.")
    if not (reagents := several(reagent or [])):
        raise ScreeningError(
            f"A peak look-up needs its reagent ion: give --reagent {', '.join(REAGENT_IONS)} or another."
        )
    libraries = libraries_of(lakes)
    catalogs = [library.reader.catalog for library in libraries]
    channels = channels_of(reagents, several(loss or []), stored_reagents(libraries))
    chosen, rank_by = Filters.parse(filters, catalogs), rank_by and column_named(rank_by, catalogs)
    listed = read_peaks(peaks)
    if not any(peak.label or peak.mz > 0 for peak in listed):
        example = f"Cannot read {listed[0].name!r} as a peak" if listed else "There is no peak to look up"
        raise ScreeningError(f"{example}: give an m/z such as 263.0288, or a label such as C10H16O3Br-.")
    for catalog in catalogs:
        if "cims" not in catalog.stages:
            log.warning("%s lacks the stage cims, so its compounds are matched by mass alone.", catalog.store.root)

    formulas = Formulas(libraries, chosen)
    found = matches(listed, formulas.texts, formulas.masses, channels, ppm)
    one_off = not any(isinstance(each, Lake) for each in several(lakes))  # Given by their paths, they are not kept.
    yield from _Hits(listed, channels, found, Candidates(formulas, found.formula, one_off), rank_by, top).tables()
    for line in _remarks(listed, channels, found, ppm, bool(chosen)).lines():
        log.warning("%s.", line)


class _Hits:
    """Each match stands for a run of `ranked`: the compounds with its formula, from the best."""

    def __init__(
        self,
        peaks: list[Peak],
        channels: list[Channel],
        found: Matches,
        candidates: Candidates,
        rank_by: str | None,
        top: int | None,
    ) -> None:
        self.compounds = candidates.described()
        counts, structures = candidates.counts(self.compounds["smiles"])
        predicted = [channel.reagent if channel.predicted else None for channel in channels]
        reagents = list(dict.fromkeys(predicted))
        detections, members, values = zip(*(candidates.ranked(reagent, rank_by) for reagent in reagents), strict=True)
        self.detection = pa.concat_tables(detections).combine_chunks()
        self.members, self.values = np.concatenate(members), np.concatenate(values)
        self.score_type = np.float64 if rank_by else np.float32
        if rank_by and len(self.values) and np.isnan(self.values).all():
            raise ScreeningError(f"No hit has a number in the column {rank_by}: rank by another.")

        reagent = np.array([reagents.index(each) for each in predicted])[found.channel]
        start = reagent * len(self.compounds) + offsets(counts)[found.formula]
        weight = np.ones(len(start)) if rank_by else found.abundance
        measured = np.array([peak.mz for peak in peaks])[found.peak]
        measured = np.where(np.isnan(measured), found.mz, measured)
        error = (measured - found.mz) / found.mz * 1e6
        order = _order(found, self.values[start] * weight, error)

        self.start, self.weight = start[order], weight[order]
        self.sizes = np.minimum(counts[found.formula], top or len(self.compounds))[order]
        before, peak = offsets(self.sizes)[:-1], found.peak[order]
        self.first_rank = before - before[peak.searchsorted(peak)] + 1
        columns = {
            "query": text_array([each.name for each in peaks]).take(number_array(found.peak)),
            "peak_mz": number_array(measured.round(6)),
            "reagent": text_array([each.reagent for each in channels]).take(number_array(found.channel)),
            "ion": text_array(found.ion.tolist()),
            "adduct": text_array([each.notation for each in channels]).take(number_array(found.channel)),
            "isotopologue": text_array(found.isotopologue.tolist()),
            "abundance": number_array(found.abundance.round(4)),
            "main_peak_listed": _truths(found.main_peak_listed),
            "mz": number_array(found.mz.round(6)),
            "ppm": number_array(error.round(2) + 0.0),  # Adding zero turns -0.0 into 0.0.
            "isomers": number_array(counts[found.formula]),
            "structures": number_array(structures[found.formula]),
            "query_number": number_array(found.peak + 1),
        }
        self.matches = pa.Table.from_arrays(list(columns.values()), list(columns)).take(number_array(order))

    def tables(self) -> Iterator[pa.Table]:
        batch = offsets(self.sizes)[:-1] // _BATCH_HITS
        for some in np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1):
            match = np.repeat(some, self.sizes[some])
            place = np.arange(len(match)) - np.repeat(offsets(self.sizes[some])[:-1], self.sizes[some])
            yield self._table(match, place)

    def _table(self, match: NDArray[np.intp], place: NDArray[np.intp]) -> pa.Table:
        ranked = self.start[match] + place
        of_match, detection = self.matches.take(number_array(match)), self.detection.take(number_array(ranked))
        compounds = self.compounds.take(number_array(self.members[ranked]))
        scores = (self.values[ranked] * self.weight[match]).astype(self.score_type)
        columns = {
            "query": of_match["query"],
            "rank": number_array(self.first_rank[match] + place),
            "score": null_where(_truths(np.isnan(scores)), number_array(scores)),
            **{name: compounds[name] for name in NAMES},
            **{name: of_match[name] for name in of_match.column_names[1:-1]},
            **{name: detection[name] for name in detection.column_names},
            "query_number": of_match["query_number"],
            **{name: compounds[name] for name in ("lake", "row")},
        }
        return pa.Table.from_arrays(list(columns.values()), list(columns))


def _order(found: Matches, best: NDArray, error: NDArray) -> NDArray[np.intp]:
    """Within a peak, the ion of the best compound comes first, and an ion's channels stay together."""
    _, ion = np.unique(found.peak + 1j * found.mz.round(6), return_inverse=True)
    best_of_ion, first_channel = np.full(len(ion), np.nan), np.full(len(ion), np.inf)
    np.fmax.at(best_of_ion, ion, best)
    np.minimum.at(first_channel, ion, found.channel)
    of_ion = -best_of_ion[ion], first_channel[ion], -found.abundance.round(6), abs(error).round(3), ion
    return np.lexsort((found.peak, *of_ion, -best, found.channel)[::-1])


def _truths(values: NDArray[np.bool_]) -> pa.Array:
    return number_array(values.view(np.int8)).cast(pa.bool_())


def _remarks(peaks: list[Peak], channels: list[Channel], found: Matches, ppm: float, filtered: bool) -> Remarks:
    remarks, assigned = Remarks(), set(found.peak.tolist())
    # An m/z with a hit may end in zeros by chance, so there the most precise one says how the list was written.
    finest = min((peak.rounding for peak in peaks if peak.mz > 0), default=0)
    # With H3O+, the molecule C10H16O3 would pass for the ion of the radical C10H15O3.
    could_be_neutral = any(elements_of(each.gained).keys() <= set("CHNO") for each in channels)
    for number, peak in enumerate(peaks):
        rounding = finest if number in assigned and peak.rounding < 0.5 else peak.rounding
        if not peak.label and not peak.mz > 0:
            remarks.add("Skipped, as neither an m/z nor an ion's formula", peak.name)
        elif not peak.label and rounding > ppm * 1e-6 * peak.mz:
            remarks.add(f"Rounded by more than {ppm:g} ppm, so give more decimals or a wider --ppm", peak.name)
        elif number in assigned:
            # Only an m/z that differs from the label's mass by the electron's shows that an ion is meant.
            unsigned = peak.label and not peak.label.charge and not abs(peak.mz - peak.label.mass) > ELECTRON_MASS / 2
            if unsigned and could_be_neutral:
                remarks.add("Read as the whole ion, not as the molecule, though it has no sign", peak.name)
        elif peak.label and all(peak.label.charge == -channel.charge for channel in channels):
            remarks.add("No hits, since the label's charge is not the reagent's", peak.name)
        elif peak.label and not any(elements_of(each.gained) <= elements_of(peak.label.atoms) for each in channels):
            remarks.add("No hits, since the label lacks the reagent's atoms; it must name the whole ion", peak.name)
        else:
            remarks.add(f"No hits{' among the compounds that pass the filters' * filtered}", peak.name)
    return remarks
