"""The compounds that a peak look-up chooses among, and their order within a formula."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.api.filters import Filters, numbers_in
from screening.api.library import NAMES, Library, in_threads, names_in
from screening.cims.adducts import REAGENT_IONS
from screening.cims.peaks.channels import Channel
from screening.errors import ScreeningError
from screening.formats.arrays import number_array, text_array
from screening.lake.catalog import Catalog
from screening.lake.parquet import addresses
from screening.lake.reader import Reader
from screening.lake.records import PARSE
from screening.lake.schema import TABLES

MASS_ALONE = "mass alone"
_DETECTION = ("p_detect", "log_signal", "basis", "outside_domain")


class _Part(NamedTuple):
    """The compounds of one partition that pass the filters."""

    library: Library
    partition: int
    places: NDArray[np.intp]  # in its `compounds` table
    formulas: NDArray[np.integer]


class Candidates:
    """Every compound of some lakes that has a formula and passes the filters."""

    def __init__(self, libraries: list[Library], filters: Filters) -> None:
        numbers: dict[str, int] = {}
        masses: dict[str, float] = {}
        self._parts: list[_Part] = []
        for library in libraries:
            formulas, mass, partitions = library.kept(_formulas)
            masses |= zip(formulas, mass, strict=True)
            number = np.array([numbers.setdefault(formula, len(numbers)) for formula in formulas], np.int64)
            for partition, rows, own in partitions:
                keep = (
                    np.isin(rows, library.kept(_passing, partition, filters)) if filters else np.ones(len(rows), bool)
                )
                self._parts.append(_Part(library, partition, np.flatnonzero(keep), number[own[keep]]))
        self.formulas = list(numbers)
        self.masses = np.array([masses[formula] for formula in numbers], float)
        self.masses[np.bincount(self._formula_of_each(), minlength=len(numbers)) == 0] = np.nan

    def keep(self, formulas: NDArray[np.intp]) -> None:
        wanted = np.isin(np.arange(len(self.formulas)), formulas)
        parts = [(part, wanted[part.formulas]) for part in self._parts]
        self._parts = [
            part._replace(places=part.places[kept], formulas=part.formulas[kept]) for part, kept in parts if kept.any()
        ]

    def described(self) -> pa.Table:
        """NAMES, `lake` and `row` for each compound."""
        none = pa.Table.from_batches([], TABLES["compounds"].schema)  # `empty_table` would import pandas.
        none = none.select([*NAMES, "row"]).append_column("lake", text_array([]))
        return pa.concat_tables([none, *in_threads(_described, self._parts)]).combine_chunks()

    def counts(self, smiles: pa.ChunkedArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each formula, its compounds, and the distinct structures among them."""
        formulas = self._formula_of_each()
        encoded = pc.dictionary_encode(smiles.combine_chunks(), null_encoding="encode")
        distinct = np.zeros(len(encoded.dictionary), np.int64)
        distinct[np.from_dlpack(encoded.indices).astype(np.intp)] = formulas
        return np.bincount(formulas, minlength=len(self.formulas)), np.bincount(distinct, minlength=len(self.formulas))

    def ranked(
        self, reagent: str | None, rank_by: str | None
    ) -> tuple[pa.Table, NDArray[np.intp], NDArray[np.float64]]:
        """By formula and then from the best: what is predicted, each compound's number, and what it is ranked by."""
        none = _by_mass_alone(0)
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
        order = np.lexsort((-values, self._formula_of_each()))  # NaN comes last
        return detection.take(number_array(order)), order, values[order]

    def _formula_of_each(self) -> NDArray[np.int64]:
        return np.concatenate([np.empty(0, np.int64), *(part.formulas for part in self._parts)])


def stored_reagents(libraries: list[Library]) -> dict[str, Channel | None]:
    """The reagents that the lakes have predictions for, and the ion that each forms if that is known."""
    reagents: dict[str, Channel | None] = {}
    for library in libraries:
        for name, channel in library.kept(_reagents).items():
            if reagents.setdefault(name, channel) != channel:
                raise ScreeningError(f"The lakes' models form different ions with {name}: look them up one by one.")
    return reagents


def own_partitions(catalog: Catalog) -> Iterator[int]:
    """Without derivatives, which are made for GC-MS alone."""
    for number in catalog.committed[PARSE]:
        if catalog.batches[catalog.partitions[number].batch].derived_from is None:
            yield number


def floats(column: pa.ChunkedArray) -> NDArray[np.float64]:
    """With NaN for null. `to_numpy` would import pandas."""
    filled = pc.coalesce(column.combine_chunks().cast(pa.float64()), number_array([np.nan])[0])
    return np.frombuffer(filled.buffers()[1] or b"", np.float64, len(filled), 8 * filled.offset)


def _formulas(reader: Reader) -> tuple[list[str], list[float], list[tuple[int, NDArray, NDArray]]]:
    """The distinct formulas and their masses, and each partition's rows with the numbers of their formulas."""
    numbers = list(own_partitions(reader.catalog))
    tables = in_threads(lambda number: reader.table("compounds", number, ["formula", "exact_mass"]), numbers)
    if not any(map(len, tables)):
        return [], [], []
    whole = pa.concat_tables(tables)
    encoded = pc.dictionary_encode(whole["formula"].combine_chunks(), null_encoding="encode")
    formulas, masses = np.from_dlpack(encoded.indices).astype(np.int32), np.empty(len(encoded.dictionary))
    masses[formulas] = floats(whole["exact_mass"])
    split = np.split(formulas, np.cumsum([len(table) for table in tables[:-1]], dtype=int))
    partitions = list(zip(numbers, map(addresses, tables), split, strict=True))
    return [formula or "" for formula in encoded.dictionary.to_pylist()], masses.tolist(), partitions


def _reagents(reader: Reader) -> dict[str, Channel | None]:
    for partition in reader.catalog.committed.get("cims", ()):
        if len(stored := reader.table("cims", partition, ["reagent", "ion"])):
            reagents = dict.fromkeys(pc.unique(stored["reagent"]).to_pylist())
            formed = stored.drop_null()
            for name in reagents:
                for first in formed.filter(pc.equal(formed["reagent"], text_array([name])[0]))[:1].to_pylist():
                    molecule = reader.table("compounds", partition, ["formula"], np.array([first["row"]]))
                    reagents[name] = Channel.between(molecule["formula"][0].as_py(), first["ion"])
                # No compound here could form it: none has a hydrogen for O2- to take, say.
                if not reagents[name] and name in REAGENT_IONS and not _is_trained(reader, partition):
                    reagents[name] = Channel.of(REAGENT_IONS[name])
            return reagents
    return {}


def _is_trained(reader: Reader, partition: int) -> bool:
    return reader.table("cims", partition, ["basis"])["basis"][0].as_py().startswith("trained")


def _passing(reader: Reader, partition: int, filters: Filters) -> NDArray[np.int64]:
    return filters.rows(reader, partition)


def _numbers(reader: Reader, partition: int, column: str) -> NDArray[np.float64]:
    return numbers_in(reader.table("compounds", partition, [column]), column)


def _described(part: _Part) -> pa.Table:
    table = part.library.kept(names_in, part.partition).select([*NAMES, "row"]).take(number_array(part.places))
    lake = text_array([str(part.library.reader.catalog.store.root)])[0]
    return table.append_column("lake", pa.repeat(lake, len(table)))


def _detection(part: _Part, reagent: str | None) -> pa.Table:
    if reagent is None or "cims" not in part.library.reader.catalog.done(part.partition):
        return _by_mass_alone(len(part.places))
    stored = part.library.kept(_predictions, part.partition, reagent)
    rows = addresses(part.library.kept(names_in, part.partition))[part.places]
    known = addresses(stored)
    # A compound that the stage rejected takes the line after the last.
    places = np.where(np.isin(rows, known), known.searchsorted(rows), len(known))
    return pa.concat_tables([stored.select(_DETECTION), _by_mass_alone(1)]).take(number_array(places))


def _predictions(reader: Reader, partition: int, reagent: str) -> pa.Table:
    stored = reader.table("cims", partition, ["reagent", *_DETECTION])
    return stored.filter(pc.equal(stored["reagent"], text_array([reagent])[0])).select(["row", *_DETECTION])


def _by_mass_alone(count: int) -> pa.Table:
    schema = pa.schema(TABLES["cims"].schema.field(name) for name in _DETECTION)
    basis = pa.repeat(text_array([MASS_ALONE])[0], count)
    return pa.Table.from_arrays(
        [basis if each.name == "basis" else pa.nulls(count, each.type) for each in schema], schema=schema
    )
