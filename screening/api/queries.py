"""Query spectra from whatever a user has: files, text, arrays or frames."""

import math
import os
import re
from collections import defaultdict
from collections.abc import ItemsView, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from screening.api.remarks import Remarks
from screening.api.windows import RANGE
from screening.chem.formulas import MZ_COLUMNS
from screening.errors import ScreeningError
from screening.formats.arrays import offsets
from screening.formats.spectra import Spectra, not_ei, parse_spectra, read_spectra, unusable
from screening.search.queries import ScanRange

_FRAME_COLUMNS = ("mz", "intensity", "name", "retentionindex")
_NO_FIELDS = pa.Table.from_arrays([], [])
_PEAK_TEXT = re.compile(r"\n|^[\s(\[]*\d[\d\s.,;:()\[\]]*$")


@dataclass(frozen=True)
class Query:
    name: str
    mz: np.ndarray  # rising
    intensity: np.ndarray
    number: int = 0  # from 1, over all the sources of a search
    retention_index: float = math.nan
    scan_range: ScanRange | None = None  # as its record states it
    unusable: str | None = None
    not_ei: str | None = None


def read_queries(given: Any) -> Iterator[Query]:
    for number, query in enumerate(_queries(given), 1):
        yield replace(query, number=number, name=query.name or f"query {number}")


def usable_queries(given: Any, remarks: Remarks) -> Iterator[Query]:
    for query in read_queries(given):
        if query.unusable:
            remarks.add(f"Skipped ({query.unusable})", query.name)
            continue
        if query.not_ei:
            remarks.add(f"Searched, but the hits may mean little ({query.not_ei})", query.name)
        if query.mz[-1] >= MZ_COLUMNS - 0.5:
            remarks.add(f"Searched without the peaks above m/z {MZ_COLUMNS - 1}", query.name)
        yield query


def flattened(queries: list[Query]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each query's peaks start, their m/z and their intensities."""
    return (
        offsets([len(query.mz) for query in queries]),
        np.concatenate([query.mz for query in queries]),
        np.concatenate([query.intensity for query in queries]),
    )


def _queries(given: Any) -> Iterator[Query]:
    if hasattr(given, "read"):
        given = parse_spectra(text.decode() if isinstance(text := given.read(), bytes) else text)
    elif isinstance(given, pa.Table):
        given = given.to_pandas()
    elif isinstance(given, zip | ItemsView):
        given = list(given)
    elif isinstance(given, str) and _PEAK_TEXT.search(given) and not os.path.exists(given):  # noqa: PTH110
        given = parse_spectra(given)
    if isinstance(given, Query):
        yield given
    elif isinstance(given, Spectra):
        yield from _of_records(given)
    elif isinstance(given, str | os.PathLike):
        for spectra in read_spectra(given):
            yield from _of_records(spectra)
    elif hasattr(given, "columns"):
        yield from _of_frame(given)
    elif isinstance(given, Mapping):
        yield _of_peaks(list(given), list(given.values()))
    elif hasattr(given, "to_frame") and given.dtype.kind in "iuf" and given.index.min() != 0:  # a series by m/z
        yield _of_peaks(given.index, given)
    elif hasattr(given, "intensities"):  # a matchms Spectrum
        yield _of_peaks(given.mz, given.intensities, given.get("compound_name"), given.get("retention_index"))
    elif (numbers := _numbers(given)) is not None:
        columns = isinstance(given, tuple | list) and all(hasattr(each, "dtype") for each in given)
        columns |= isinstance(given, tuple) and not any(isinstance(each, tuple) for each in given)
        yield from _of_array(numbers, columns)
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for each in given:
            yield from _queries(each)
    else:
        raise ScreeningError(f"Cannot search a {type(given).__name__}: give files, text, or m/z and intensities.")


def _numbers(given: Any) -> np.ndarray | None:
    try:
        array = np.asarray(given)
    except ValueError:  # spectra of different lengths
        return None
    is_list_of_peak_lists = array.ndim > 2
    return array if array.dtype.kind in "iuf" and array.ndim and array.size and not is_list_of_peak_lists else None


def _of_array(array: np.ndarray, columns: bool) -> Iterator[Query]:
    """Pairs of m/z and intensity, a row of each, or dense spectra, which have nothing at m/z 0."""
    if array.ndim == 2 and array.shape[1] == 2 and not (columns and len(array) == 2):
        yield _of_peaks(*array.T)
    elif array.ndim == 2 and len(array) == 2 and array[0, 0] > 0:
        yield _of_peaks(*array)
    elif np.nan_to_num(array[..., 0]).any():
        raise ScreeningError("A dense query has a peak at m/z 0: put nominal m/z m in column m.")
    else:
        for spectrum in np.atleast_2d(array):
            peaks = np.flatnonzero(spectrum) if not np.isnan(spectrum).all() else np.empty(0, int)
            mz, intensity = _checked(peaks, spectrum[peaks])
            yield Query("", mz, intensity, unusable=None if len(peaks) else "no peaks")


def _of_frame(frame: Any) -> Iterator[Query]:
    """A spectrum a row, as in the `spectra` table, or a peak a row, with a spectrum for each name."""
    names = {re.sub("[^a-z]", "", str(name).lower()): name for name in frame.columns}
    if not {"mz", "intensity"} <= names.keys():
        raise ScreeningError("A frame of queries needs the columns mz and intensity: rename them.")
    frame = frame.astype(object).where(frame.notna(), None)
    columns = [frame[names[key]] if key in names else [None] * len(frame) for key in _FRAME_COLUMNS]
    if not all(map(np.isscalar, columns[0])):
        yield from map(_of_peaks, *columns)
        return
    by_name = defaultdict(list)
    for mz, intensity, *spectrum in zip(*columns, strict=True):
        by_name[tuple(spectrum)].append((mz, intensity))
    for spectrum_fields, peaks in by_name.items():
        yield _of_peaks([mz for mz, _ in peaks], [intensity for _, intensity in peaks], *spectrum_fields)


def _checked(mz: Any, intensity: Any) -> np.ndarray:
    try:
        peaks = np.array([mz, intensity], dtype=float).reshape(2, -1)
    except (TypeError, ValueError):
        raise ScreeningError("A query's peaks cannot be read: give one m/z and one intensity for each.") from None
    if not 0 <= peaks.min(initial=0) <= peaks.max(initial=0) < math.inf:
        raise ScreeningError("A query has a negative or missing m/z or intensity: remove that peak.")
    return peaks


def _of_peaks(mz: Any, intensity: Any, name: Any = None, retention_index: Any = None) -> Query:
    peaks = _checked(mz, intensity)
    peaks = peaks[:, peaks[0].argsort()]
    return Query(
        name if isinstance(name, str) else "",
        peaks[0],
        peaks[1],
        retention_index=float(retention_index or math.nan),
        unusable=unusable(Spectra(_NO_FIELDS, np.array([0, peaks.shape[1]]), *peaks))[0],
    )


def _of_records(spectra: Spectra) -> Iterator[Query]:
    wanted = ["name", "id", "title", "retention_index", "scan_range"]
    fields = spectra.fields.select([name for name in wanted if name in spectra.fields.column_names]).to_pylist()
    for i, (record, useless, other) in enumerate(zip(fields, unusable(spectra), not_ei(spectra), strict=True)):
        mz, intensity = spectra.peaks(i)
        yield Query(
            record.get("name") or record.get("title") or record.get("id") or "",
            mz,
            intensity,
            retention_index=float(record.get("retention_index") or math.nan),
            scan_range=None if useless else _stated_range(record.get("scan_range"), mz),
            unusable=useless,
            not_ei=other,
        )


def _stated_range(text: str | None, mz: np.ndarray) -> ScanRange | None:
    """Believed only if the peaks lie within it."""
    found = RANGE.search(text or "")
    if found and all(found.groups()) and float(found[1]) - 1 < mz[0] < MZ_COLUMNS - 1 and mz[-1] < float(found[2]) + 1:
        # Whole numbers, so that queries with the same range are searched together.
        return round(min(float(found[1]), mz[0])), math.ceil(max(float(found[2]), mz[-1]))
    return None
