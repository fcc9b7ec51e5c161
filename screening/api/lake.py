"""An opened lake. Its methods import what they use, so that opening one and `info` take no time."""

import logging
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screening.errors import ScreeningError
from screening.lake.catalog import Catalog
from screening.lake.store import Location
from screening.lake.summary import Summary, summarise
from screening.lake.verify import problems, withdraw_damaged

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray

    from screening.api.library import Library
    from screening.lake.reader import Reader

log = logging.getLogger("screening")


def open_lake(path: str | Path) -> "Lake":
    """Open the folder that `run` made."""
    return Lake(path)


class Lake:
    """A lake as it was when first read: only whole partitions are seen. Open it again to see more."""

    def __init__(self, path: str | Path) -> None:
        self.catalog = Catalog(path)

    def __repr__(self) -> str:
        summary = self.info()
        state = "" if summary.complete else ", incomplete"
        return f"<Lake {summary.path}: {summary.rows:,} rows, {', '.join(self.catalog.manifest.stages)}{state}>"

    @property
    def path(self) -> Location:
        return self.catalog.store.root

    @cached_property
    def reader(self) -> "Reader":
        from screening.lake.reader import Reader

        if not self.catalog.complete:
            log.warning("%s is incomplete, so only its finished part is used. Its run will resume it.", self.path)
        return Reader(self.catalog)

    @cached_property
    def library(self) -> "Library":
        from screening.api.library import Library

        return Library(self.reader)

    def search(
        self,
        queries: Any,
        *,
        top: int = 10,
        score: str = "dot",
        scan_range: tuple[float | None, float | None] | str | None = None,
        ppm: float | None = None,
        ri_window: float | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        **filters: Any,
    ) -> "pd.DataFrame":
        """The `top` best hits of each query, one for each structure.

        `queries` is a file, pasted text, {m/z: intensity}, (m/z, intensity) arrays, dense spectra whose column
        is the m/z, a frame with `mz` and `intensity`, or a list of these. `scan_range` is the m/z to compare;
        by default a query's range starts at its first peak. `ppm` ranks the best hits again on exact masses.
        `ri_window` drops hits whose retention index differs from the query's by more. The filters are `mass`,
        `formula`, `elements`, `require`, `min_confidence`, `retention_index` and `where`.
        """
        options = {name: value for name, value in locals().items() if name not in ("self", "queries", "filters")}
        from screening.api.search import search

        return search(self, queries, **options, **filters)

    def assign(
        self,
        peaks: Any,
        *,
        reagent: str | list[str],
        ppm: float = 5,
        loss: str | list[str] | None = None,
        rank_by: str | None = None,
        top: int | None = None,
        **filters: Any,
    ) -> "pd.DataFrame":
        """The compounds that could give each CIMS peak, grouped by ion formula.

        `peaks` is an m/z, a label such as "C10H16O3Br-", a file or a frame of them, or a list of these. `loss` also
        matches ions that lost "H2O", "H2O2" or "HNO3". `rank_by` names a column of yours to rank by, instead of the
        predicted signal. `top` limits the compounds for each ion. The filters are those of `search`.
        """
        from screening.api.peaks.lookup import assign

        return assign(self, peaks, reagent=reagent, ppm=ppm, loss=loss, rank_by=rank_by, top=top, **filters)

    def coverage(self, *, min_p_detect: float = 0.5, weight_by: str | None = None, **filters: Any) -> "pd.DataFrame":
        """The share of the compounds that each reagent and each pair would detect, and that none would."""
        from screening.api.peaks.coverage import coverage

        return coverage(self, min_p_detect=min_p_detect, weight_by=weight_by, **filters).to_pandas()

    def undetected(self, *, min_p_detect: float = 0.5, **filters: Any) -> "pd.DataFrame":
        """The compounds that no reagent would detect."""
        from screening.api.peaks.coverage import undetected_frame

        return undetected_frame(self, min_p_detect=min_p_detect, **filters)

    def require(self, stage: str) -> None:
        """Raise unless the lake has this stage."""
        if stage not in self.catalog.stages:
            raise ScreeningError(f"{self.path} has no {stage} stage: repeat its run with --stages {stage} to add it.")

    def info(self) -> Summary:
        """The inputs, and each stage's results and rejects by kind."""
        return summarise(self.catalog)

    def verify(self, repair: bool = False) -> list[str]:
        """Check every file and count, and name what is damaged or not done. A sound lake gives an empty list.

        `repair` marks damaged results as not done, so that the next run computes them again.
        """
        found = list(problems(self.catalog))
        if found and repair:
            withdraw_damaged(Catalog(self.path))
        return found

    def table(self, name: str, **filters: Any) -> "pd.DataFrame":
        """A table, whole and in memory, as `export` writes it.

        The tables are `compounds`, `rejects`, `spectra`, `ions`, `cims`, `cross-sections` and `channels`.
        """
        from screening.api.export import read_table

        return read_table(self, name, **filters)

    def spectra(self, rows: "ArrayLike | None" = None) -> "NDArray[np.float32]":
        """The spectra of these rows, or of all of `table("compounds")`.

        Column m is nominal m/z m and the base peak is 1. A row without a spectrum is NaN.
        """
        from screening.api.export import read_spectra

        return read_spectra(self, rows)

    def curves(
        self, curves: str = "total", *, form: str | None = None, rates: bool = False, **filters: Any
    ) -> "pd.DataFrame":
        """The `total` or `partial` cross sections, a line for each energy; with `rates`, their rate coefficients."""
        from screening.api.export import read_curves

        return read_curves(self, {"curves": curves or "total", "form": form, "rates": rates}, filters)

    def export(
        self,
        out: str | Path,
        table: str | None = None,
        *,
        exact_mass: bool = False,
        curves: str | None = None,
        form: str | None = None,
        rates: bool = False,
        merge_into: str | Path | None = None,
        overwrite: bool = False,
        **filters: Any,
    ) -> int:
        """Stream spectra, a table or curves to a file, in the format of its extension. Return the records written."""
        from screening.api.export import export

        options = {"curves": curves, "form": form, "rates": rates, "merge_into": merge_into}
        return export(self, out, table, exact_mass, overwrite, options, filters)
