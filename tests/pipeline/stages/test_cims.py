import numpy as np
import pyarrow as pa
import pytest

from screening.chem.structures import standardise
from screening.cims.models import MODELS
from screening.formats.compounds import read_compounds
from screening.lake.schema import TABLES
from screening.model_folders import Pinned
from screening.pipeline.stages.cims import PredictCims


def computed(smiles):
    stage = PredictCims(Pinned("default", MODELS.identity("default")["digest"]))
    return stage.compute(pa.table({"row": range(7, 7 + len(smiles)), "id": smiles, "input": smiles, "smiles": smiles}))


def test_every_row_is_four_results_or_a_reject():
    columns = computed(["CCO", "C[Hg]C", "[2H]C", "FC(F)(F)F", "C" * 200])
    table = columns.tables["cims"]
    assert table.schema.equals(TABLES["cims"].schema)
    assert table["row"].to_pylist() == [7] * 4 + [10] * 4
    assert table["reagent"].to_pylist() == ["Br-", "O2-", "H3O+", "AceH+"] * 2
    assert table["ion"].to_pylist() == ["C2H6BrO-", "C2H5O-", "C2H7O+", "C2H7O+", "CBrF4-", None, "CHF4+", "CHF4+"]
    assert set(table["basis"].to_pylist()) == {"thermochemical"}
    reasons = ["unsupported element: Hg", "isotope-labelled", "heavier than 2,000 Da"]
    assert columns.tables["rejects"]["reason"].to_pylist() == reasons
    no_proton = table.slice(5, 1).to_pylist()[0]
    assert (no_proton["p_detect"], no_proton["log_signal"], no_proton["acidity_kj_mol"]) == (0, None, None)


def test_a_block_of_rejects():
    assert len(computed(["[Ar]"]).tables["cims"]) == 0


@pytest.mark.parametrize("name", ["mcm_v331.csv", "geckoq.csv"])
def test_the_atmospheric_lists_have_no_gaps(data, name):
    texts = pa.concat_tables(read_compounds(data / "compounds" / name))["input"].to_pylist()
    smiles = [standardise(text).smiles for text in texts[:: len(texts) // 1000]]
    table = computed(smiles).tables["cims"].to_pandas()
    assert len(table) == 4 * len(smiles)
    assert table["p_detect"].between(0, 1).all()
    formed = table[table["ion"].notna()]
    assert np.all(
        (formed["log_signal_low"] <= formed["log_signal"]) & (formed["log_signal"] <= formed["log_signal_high"])
    )
