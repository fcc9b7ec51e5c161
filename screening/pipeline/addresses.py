"""Give raw records their rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.lake.catalog import Partition


def addressed(records: pa.Table, partition: Partition) -> pa.Table:
    """A partition's records with their rows, and with an id where the user gave none."""
    offsets = np.arange(len(records))
    numbers = pa.array(offsets + partition.first_record + 1).cast(pa.string())
    ids = pc.coalesce(records["id"], pc.binary_join_element_wise(partition.label, numbers, ":"))
    records = records.set_column(records.column_names.index("id"), "id", ids)
    return records.add_column(0, "row", pa.array(offsets + partition.first_row))
