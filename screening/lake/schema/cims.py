"""What the `cims` stage stores."""

import pyarrow as pa

from screening.lake.schema.declaration import ROW, TEXT, Array, Table, columns

_NUMBER = pa.float32()
_ERROR = "Its standard error, in kJ/mol."

TABLES = {
    "cims": Table(
        "One row for each compound and reagent ion. The energies are the compound's, and null with a trained model.",
        "cims",
        columns(
            ROW,
            ("reagent", TEXT, "The reagent ion: Br-, O2-, H3O+, AceH+, or a trained model's own name for one."),
            ("ion", TEXT, "The product ion's formula and sign; null if it cannot form or is not known."),
            ("mz", pa.float64(), "Its monoisotopic m/z, with the electron's mass."),
            (
                "p_detect",
                _NUMBER,
                "The probability that ionization is energetically allowed, or of a signal in the trained instrument.",
            ),
            (
                "log_signal",
                _NUMBER,
                "Log10 of the signal: relative to the reagent's reference compound, or in the training table's units.",
            ),
            ("basis", TEXT, "`thermochemical`, or `trained` and any note on the training data."),
            ("log_signal_low", _NUMBER, "The lower end of a 90% interval on log_signal."),
            ("log_signal_high", _NUMBER, "Its upper end."),
            ("outside_domain", TEXT, "How the compound is unlike the model's training set; else null."),
            ("proton_affinity_kj_mol", _NUMBER, "The enthalpy of MH+ -> M + H+."),
            ("proton_affinity_error_kj_mol", _NUMBER, _ERROR),
            ("acidity_kj_mol", _NUMBER, "The enthalpy of M -> [M-H]- + H+, so lower is more acidic; null without H."),
            ("acidity_error_kj_mol", _NUMBER, _ERROR),
            ("bromide_binding_kj_mol", _NUMBER, "The enthalpy of MBr- -> M + Br-."),
            ("bromide_binding_error_kj_mol", _NUMBER, _ERROR),
            ("isotopes", TEXT, "The ion's isotopologues down to 1% of the strongest, each as m/z:percent."),
        ),
        row_group=8192,
    ),
}
ARRAYS: dict[str, Array] = {}
