import numpy as np
import pytest

from screening.errors import ScreeningError
from screening.formats.measurements import number_column, read_frame, text_column


def test_a_spreadsheets_table_gives_its_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("My values\n\nSMILES;IE (eV);Kind\nCCO;10,48; vertical\nCCN;N/A;\nCCC;;\n")
    table = read_frame(tmp_path / "a.csv")
    np.testing.assert_array_equal(number_column(table, "ie_eV", "a.csv"), [10.48, np.nan, np.nan])
    assert text_column(table, "kind").tolist() == ["vertical", "", ""]
    assert text_column(table, "absent").tolist() == ["", "", ""]
    with pytest.raises(ScreeningError, match="has no column ae_eV"):
        number_column(table, "ae_eV", "a.csv")
