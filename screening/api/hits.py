"""The table of hits."""

import numpy as np
import pyarrow as pa

from screening.api.collection import LAKE_ROWS, Collection
from screening.api.library import NAMES
from screening.api.queries import Query
from screening.formats.arrays import number_array, offsets, text_array
from screening.search.best import Best


def hit_table(
    parts: Collection, queries: list[Query], best: Best, windows: np.ndarray, unit_mass_scores: np.ndarray | None
) -> pa.Table:
    found = best.scores > 0
    owners, places = np.nonzero(found)
    addresses = best.rows[found]
    hit_of_other, others = parts.duplicates(addresses, best.keys[found], windows[owners])
    described = parts.describe(np.concatenate([addresses, others]))

    by_hit = described.select(["id", "name"]).take(
        number_array(np.r_[: len(addresses), hit_of_other].argsort(kind="stable"))
    )
    starts = number_array(offsets(np.bincount(hit_of_other, minlength=len(addresses)) + 1).astype(np.int32))
    described = described.slice(0, len(addresses))
    catalogs, lakes = [library.reader.catalog for library in parts.libraries], number_array(addresses // LAKE_ROWS)
    columns = {
        "query": text_array([query.name for query in queries]).take(number_array(owners)),
        "rank": number_array(places + 1),
        "score": number_array(best.scores[found]),
        **{name: described[name] for name in NAMES},
        **{name: described[name] for name in ("confidence", "outside_domain")},
        "spectrum": text_array(["measured" if each.manifest.measured else "predicted" for each in catalogs]).take(
            lakes
        ),
        **{f"all_{name}s": pa.ListArray.from_arrays(starts, by_hit[name]) for name in ("id", "name")},
        **{name: described[name] for name in ("exact_mass", "retention_index", "derivative")},
        "query_number": number_array(np.array([query.number for query in queries])[owners]),
        "lake": text_array([str(each.store.root) for each in catalogs]).take(lakes),
        "row": described["row"],
    }
    if unit_mass_scores is not None:
        columns["unit_mass_score"] = number_array(unit_mass_scores[found])
    return pa.Table.from_arrays(list(columns.values()), list(columns))
