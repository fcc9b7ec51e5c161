"""What the `cims` stage stores."""

from screening.lake.schema.declaration import Array, Table

TABLES: dict[str, Table] = {}
ARRAYS: dict[str, Array] = {}
