"""What every lake stores: its compounds and its rejects."""

import pyarrow as pa

from screening.lake.records import PARSE
from screening.lake.schema.declaration import ROW, TEXT, Table, columns

_ID = ("id", TEXT, "The user's id, or FILE:N for the Nth record of a file without one.")
_INPUT = ("input", TEXT, "The SMILES, InChI or molblock as given.")

TABLES = {
    "compounds": Table(
        "One row for each input row that parsed. The user's own columns follow the declared ones.",
        PARSE,
        columns(
            ROW,
            _ID,
            ("name", TEXT, "The user's name for the compound."),
            _INPUT,
            ("smiles", TEXT, "Canonical SMILES of the neutral parent."),
            ("inchikey", TEXT, "Its standard InChIKey."),
            ("formula", TEXT, "Its formula."),
            ("exact_mass", pa.float64(), "Its monoisotopic mass, in Da."),
            ("notes", TEXT, "What standardising changed."),
            ("retention_index", pa.float64(), "The retention index, if the input gave one."),
            ("parent_row", pa.int64(), "For a derivative, the row that it was made from."),
            ("derivative", TEXT, "For a derivative, its groups, such as MEOX 2TMS."),
        ),
        row_group=512,
    ),
    "rejects": Table(
        "One row for each row and stage that gave no result. A row that did not parse reaches no other stage.",
        None,
        columns(
            ROW,
            _ID,
            _INPUT,
            ("stage", TEXT, "The stage that rejected it."),
            ("reason", TEXT, "Why, as `kind` or `kind: detail`."),
        ),
    ),
}
