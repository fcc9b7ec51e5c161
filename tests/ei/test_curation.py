import numpy as np
import pytest

from screening.ei.curation import Curation, curate
from screening.ei.dataset import hash_keys, read_training_keys, write_training_keys
from screening.ei.measurements import keys_in, read_measurements
from screening.ei.named_structures import AMBIGUOUS, NamedStructures
from screening.errors import ScreeningError

ACETONE = {15: 20, 43: 100, 58: 30}
GLYCINE_2TMS = {73: 60, 102: 100, 147: 30, 204: 7}
GLYCINE_3TMS = {73: 60, 86: 30, 174: 100, 248: 15, 276: 4}


def record(smiles, peaks, name="x", **fields):
    lines = [
        f"Name: {name}",
        *(f"{key}: {value}" for key, value in {"SMILES": smiles, **fields}.items() if value),
    ]
    return "\n".join([*lines, f"Num Peaks: {len(peaks)}", *(f"{mz} {height}" for mz, height in peaks.items()), "\n"])


def curated(files, curation=None, exclude=(), structures=()):
    named = NamedStructures(structures)
    return curate(*read_measurements(files, named), curation or Curation(), keys_in(exclude, named))


@pytest.fixture
def msp(tmp_path):
    def write(*records):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.msp"
        path.write_text("".join(records))
        return path

    return write


@pytest.mark.parametrize(
    ("faulty", "reason"),
    [
        (record(None, ACETONE), "no structure"),
        (record("C(C", ACETONE), "invalid SMILES"),
        (record("C[N+](C)(C)C", ACETONE), "permanent ion"),
        (record("C[Sn](C)(C)C", ACETONE), "unsupported element"),
        (record("C[13C](C)=O", ACETONE), "isotope-labelled"),
        (record("C" * 80, ACETONE), "heavier than 1,000 Da"),
        (record("CCC=O", ACETONE, MS_type="MS2"), "not EI: a tandem spectrum"),
        (record("CCC=O", ACETONE, Ionization_energy="20 eV"), "measured below 50 eV"),
        (record("CCC=O", ACETONE | {120: 50}), "strong peaks that the structure cannot give"),
        (record("CCC=O", ACETONE | {59: 90}), "a strong [M+H]+ peak, as in chemical ionization"),
        (record("CCC=O", {58: 100}), "too few peaks"),
        (record("O=C(C)C", ACETONE), "duplicate"),
        (
            record("NCC(=O)O", {73: 100, 102: 50, 400: 50}, "Glycine, n TMS"),
            "derivative of uncertain structure",
        ),
    ],
)
def test_each_fault_is_counted_by_name(msp, faulty, reason):
    dataset, dropped = curated([msp(record("CC(C)=O", ACETONE), faulty)])
    assert dataset.records["smiles"].tolist() == ["CC(C)=O"]
    assert dropped[["line", "reason"]].to_numpy().tolist() == [[8, reason]]


def test_peaks_are_binned_and_a_faint_impossible_one_goes(msp):
    peaks = {15.023: 20, 43.018: 60, 43.055: 40, 58.042: 30, 207.03: 2}
    dataset, _ = curated([msp(record("CC(C)=O", peaks, Scan_range="10-500"))])
    assert dataset.mz.tolist() == [15, 43, 58]
    assert dataset.intensity.tolist() == pytest.approx([0.2, 1, 0.3])
    assert dataset.records.loc[0, ["first_mz", "last_mz", "nominal_mass"]].tolist() == [15, 500, 58]


def test_other_energies_can_be_kept(msp):
    file = msp(record("CC(C)=O", ACETONE, Ionization_energy="13.5 eV"), record("CCC=O", ACETONE))
    assert curated([file], Curation(other_energies=True))[0].records["energy_ev"].tolist() == [13.5, 70]


@pytest.mark.parametrize(
    ("smiles", "name", "peaks", "label", "mass"),
    [
        ("NCC(=O)O", "Glycine, 2TMS", GLYCINE_2TMS, "2TMS", 219),
        ("NCC(=O)O", "Glycine; n TMS", GLYCINE_3TMS, "3TMS", 291),
        ("NCC(=O)O", "Glycine (2 TMS)", GLYCINE_3TMS, "3TMS", 291),
        ("NCC(=O)O", "Glycine, 2 TBDMS", {73: 100, 218: 50, 246: 60}, "2TBDMS", 303),
        ("OCC1OC(O)C(O)C(O)C1O", "Glucose, 5 TMS", {73: 100, 160: 40, 319: 60}, "MEOX 5TMS", 569),
        ("C[Si](C)(C)NCC(=O)O[Si](C)(C)C", "Glycine, 2TMS", GLYCINE_2TMS, "", 219),
    ],
)
def test_a_derivative_is_recovered_from_its_name_and_spectrum(msp, smiles, name, peaks, label, mass):
    dataset, _ = curated([msp(record(smiles, peaks, name))])
    assert dataset.records.loc[0, ["derivative", "nominal_mass"]].tolist() == [label, mass]


@pytest.mark.parametrize("excluded", ["NCC(=O)O", "C[Si](C)(C)NCC(=O)O[Si](C)(C)C"])
def test_exclusion_covers_stereoisomers_derivatives_and_parents(msp, excluded):
    data = msp(
        record("CC(C)=O", ACETONE),
        record("NCC(=O)O", GLYCINE_2TMS, "Glycine, 2TMS"),
        record("CC[C@H](C)O", ACETONE),
    )
    dataset, dropped = curated([data], exclude=[msp(record(excluded, ACETONE), record("CC[C@@H](C)O", ACETONE))])
    assert (len(dataset), dropped["reason"].tolist()) == (1, ["in an excluded file"] * 2)


def test_an_inchikey_alone_excludes_and_a_file_that_names_nothing_is_refused(msp):
    data = msp(record("CC(C)=O", ACETONE), record("CCC=O", ACETONE))
    dataset, _ = curated([data], exclude=[msp(record(None, ACETONE, InChIKey="CSCPPACGZOOCGX-UHFFFAOYSA-N"))])
    assert dataset.records["smiles"].tolist() == ["CCC=O"]
    with pytest.raises(ScreeningError, match="names no molecule"):
        curated([data], exclude=[msp(record(None, ACETONE))])


def test_a_compound_list_gives_records_their_missing_structures(msp, tmp_path):
    rows = ["CAS No.;Name;SMILES", "67-64-1;Acetone;CC(C)=O", ";Glycine;NCC(=O)O", ";;CCC=O", ";2;CCCC"]
    rows += [";butanol;CCCCO", ";Butanol;CCC(C)O", ";ether;CCOCC", ";ether;O(CC)CC"]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    data = msp(
        record(None, ACETONE, "peak 1", CASNO="67641"),
        record(None, GLYCINE_3TMS, "GLYCINE, 3TMS derivative"),
        record(None, GLYCINE_2TMS, "glycine (2 TMS)"),
        record(None, ACETONE, "Acetone", InChIKey="NBBJYMSMWIIQGU-UHFFFAOYSA-N"),
        record(None, ACETONE, "Ether"),
        record("C1COC1", ACETONE, "Acetone"),
        *(record(None, ACETONE, name) for name in ("butanol", "2", "Glycine, TMS, methyl ester")),
    )
    dataset, dropped = curated([data], structures=[tmp_path / "list.csv"])
    assert dataset.records["nominal_mass"].tolist() == [58, 291, 219, 58, 74, 58]
    assert dataset.records["smiles"][[0, 3, 5]].tolist() == ["CC(C)=O", "CCC=O", "C1COC1"]
    assert dropped["reason"].tolist() == [AMBIGUOUS, "no structure", "no structure"]
    held_back = msp(record(None, ACETONE, "Glycine"))
    assert len(curated([data], exclude=[held_back], structures=[tmp_path / "list.csv"])[0]) == 4


def test_an_unnamed_derivative_does_not_take_its_parent_s_structure(msp, tmp_path):
    (tmp_path / "list.csv").write_text("name,smiles\nacetone,CC(C)=O\n")
    data = msp(*(record(None, ACETONE, name) for name in ("Acetone derivative", "Acetone (derivative)", "Acetone")))
    dataset, dropped = curated([data], structures=[tmp_path / "list.csv"])
    assert dataset.records["name"].tolist() == ["Acetone"]
    assert dropped["reason"].tolist() == ["no structure"] * 2


def test_nothing_left_is_an_error_with_the_reasons(msp):
    with pytest.raises(ScreeningError, match="1 heavier than 50 Da"):
        curated([msp(record("CC(C)=O", ACETONE))], Curation(max_mass=50))
    with pytest.raises(ScreeningError, match="SMILES or an InChI"):
        curated([msp(record(None, ACETONE))])


def test_replicates_share_a_fold_and_one_unit_of_weight(msp):
    records = [record("C" * size + "C(C)=O", ACETONE | {42: extra}) for size in range(1, 21) for extra in (3, 6)]
    dataset, _ = curated([msp(*records)])
    folds = dataset.folds(5)
    assert (folds[::2] == folds[1::2]).all()
    assert set(folds) == set(range(5))
    assert (dataset.replicate_weights() == 0.5).all()
    rows = np.array([7, 2])
    assert (dataset.take(rows).folds(5) == folds[rows]).all()
    assert (dataset.take(rows).dense() == dataset.dense()[rows]).all()


def test_a_fine_tuned_model_inherits_what_was_seen(tmp_path):
    (child := tmp_path / "child").mkdir()
    write_training_keys(tmp_path, ["A"])
    write_training_keys(child, ["B"], inherited_from=tmp_path)
    assert np.isin(hash_keys("ABC"), read_training_keys(child)).tolist() == [True, True, False]
