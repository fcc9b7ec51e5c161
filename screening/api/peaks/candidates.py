"""The compounds that a peak look-up chooses among, and their order within a formula."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.api.filters import Filters, numbers_in
from screening.api.inventory import Inventory, floats, inventory_of
from screening.api.library import NAMES, Library, in_threads, names_in
from screening.api.peaks.reagents import reagents_of
from screening.formats.arrays import number_array, text_array
from screening.lake.catalog import Catalog
from screening.lake.parquet import addresses
from screening.lake.reader import Reader
from screening.lake.records import PARSE
from screening.lake.schema import TABLES

MASS_ALONE = "mass alone"
_DETECTION = ("p_detect", "log_signal", "basis", "outside_domain")
_SCHEMA = pa.schema(TABLES["cims"].schema.field(name) for name in _DETECTION)
_FEW_ROWS = 100  # of a partition


class _Part(NamedTuple):
    """Some compounds of one partition."""

    library: Library
    partition: int
    places: NDArray[np.intp]  # in its `compounds` table
    rows: NDArray[np.int64]
    remembered: bool  # whether the whole partition is read and kept, or only these rows are read


class Formulas:
    """Those of the compounds of some lakes that pass the filters. Derivatives, made for GC-MS alone, never do."""

    def __init__(self, libraries: list[Library], filters: Filters) -> None:
        numbers: dict[str, int] = {}
        self.lakes: list[tuple[Library, Inventory, NDArray[np.bool_], NDArray[np.int64]]] = []
        for library in libraries:
            inventory = inventory_of(library)
            keep = inventory.passing(library, filters)
            for partition in set(inventory.partitions) - set(own_partitions(library.reader.catalog)):
                keep[inventory.span(partition)] = False
            number = np.array([numbers.setdefault(each, len(numbers)) for each in inventory.formulas], np.int64)
            self.lakes.append((library, inventory, keep, number))
        self.texts, self.masses = list(numbers), np.full(len(numbers), np.nan)  # NaN where no compound passes
        for _, inventory, keep, number in self.lakes:
            present = slice(None) if keep.all() else np.bincount(inventory.formula_of[keep], minlength=len(number)) > 0
            self.masses[number[present]] = inventory.masses[present]


class Candidates:
    """The compounds that have one of the `wanted` formulas."""

    def __init__(self, formulas: Formulas, wanted: NDArray[np.intp], one_off: bool) -> None:
        self.formulas, formula_of = formulas.texts, []
        self._parts: list[_Part] = []
        for library, inventory, keep, number in formulas.lakes:
            compounds = np.flatnonzero(np.isin(number, wanted)[inventory.formula_of] & keep)
            for partition, places in inventory.by_partition(compounds):
                rows = inventory.rows[inventory.span(partition)][places]
                self._parts.append(_Part(library, partition, places, rows, not one_off or len(rows) > _FEW_ROWS))
            formula_of.append(number[inventory.formula_of[compounds]])
        self._formula_of = np.concatenate(formula_of)

    def described(self) -> pa.Table:
        """NAMES, `lake` and `row` for each compound."""
        none = TABLES["compounds"].empty().select([*NAMES, "row"])
        table = pa.concat_tables([none, *in_threads(_described, self._parts)]).combine_chunks()
        roots = text_array([str(part.library.reader.catalog.store.root) for part in self._parts])
        part_of = np.repeat(np.arange(len(roots)), [len(part.places) for part in self._parts])
        return table.append_column("lake", roots.take(number_array(part_of)))

    def counts(self, smiles: pa.ChunkedArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each formula, its compounds, and the distinct structures among them."""
        formulas = self._formula_of
        encoded = pc.dictionary_encode(smiles.combine_chunks(), null_encoding="encode")
        distinct = np.zeros(len(encoded.dictionary), np.int64)
        distinct[np.from_dlpack(encoded.indices).astype(np.intp)] = formulas
        return np.bincount(formulas, minlength=len(self.formulas)), np.bincount(distinct, minlength=len(self.formulas))

    def ranked(
        self, reagent: str | None, rank_by: str | None
    ) -> tuple[pa.Table, NDArray[np.intp], NDArray[np.float64]]:
        """By formula and then from the best: what is predicted, each compound's number, and what it is ranked by."""
        none = _unpredicted(0)
        detection = pa.concat_tables(
            [none, *in_threads(lambda part: _detection(part, reagent), self._parts)]
        ).combine_chunks()
        if rank_by:
            columns = [part.library.kept(_numbers, part.partition, rank_by)[part.places] for part in self._parts]
            values = np.concatenate([np.empty(0), *columns])
        else:
            p_detect, log_signal = (floats(detection[name]) for name in ("p_detect", "log_signal"))
            # A trained model may give only one of the two.
            values = np.nan_to_num(p_detect, nan=1) * 10 ** np.nan_to_num(log_signal)
            values[np.isnan(p_detect) & np.isnan(log_signal)] = np.nan
        order = np.lexsort((-values, self._formula_of))  # NaN comes last
        return detection.take(number_array(order)), order, values[order]


def own_partitions(catalog: Catalog) -> Iterator[int]:
    """Without derivatives, which are made for GC-MS alone."""
    for number in catalog.committed[PARSE]:
        if catalog.batches[catalog.partitions[number].batch].derived_from is None:
            yield number


def _numbers(reader: Reader, partition: int, column: str) -> NDArray[np.float64]:
    return numbers_in(reader.table("compounds", partition, [column]), column)


def _described(part: _Part) -> pa.Table:
    if not part.remembered:
        return part.library.reader.table("compounds", part.partition, NAMES, part.rows).select([*NAMES, "row"])
    return part.library.kept(names_in, part.partition).select([*NAMES, "row"]).take(number_array(part.places))


def _detection(part: _Part, name: str | None) -> pa.Table:
    library, reagents = part.library, reagents_of(part.library)
    if name is None or name not in reagents or "cims" not in library.reader.catalog.done(part.partition):
        return _unpredicted(len(part.places))
    reagent = reagents[name]
    asked = part.partition, reagent.place, len(reagents), reagent.basis
    known, stored = (
        library.kept(_predictions, *asked) if part.remembered else _predictions(library.reader, *asked, part.rows)
    )
    places = known.searchsorted(part.rows)
    return stored.take(number_array(np.where(known[places] == part.rows, places, len(known) - 1)))


def _predictions(
    reader: Reader, partition: int, place: int, reagents: int, basis: str, rows: NDArray[np.int64] | None = None
) -> tuple[NDArray[np.int64], pa.Table]:
    """Rows and their lines for one reagent. One more, past any row, serves the compounds that the stage rejected."""
    # Decoding `reagent` and `basis`, which only repeat, would take a third of the time.
    stored = reader.table("cims", partition, [name for name in _DETECTION if name != "basis"], rows)
    stored = stored.take(number_array(np.arange(place, len(stored), reagents)))
    lines = pa.concat_tables([_lines(stored, basis), _unpredicted(1)]).combine_chunks()
    return np.append(addresses(stored), reader.catalog.length), lines


def _unpredicted(count: int) -> pa.Table:
    nulls = [pa.nulls(count, each.type) for each in _SCHEMA]
    return _lines(pa.Table.from_arrays(nulls, schema=_SCHEMA), MASS_ALONE)


def _lines(stored: pa.Table, basis: str) -> pa.Table:
    repeated = pa.repeat(text_array([basis])[0], len(stored))
    return pa.Table.from_arrays([repeated if name == "basis" else stored[name] for name in _DETECTION], schema=_SCHEMA)
