"""What the `cross-sections` stage stores."""

import pyarrow as pa

from screening.lake.schema.declaration import ROW, TEXT, Array, Table, columns

# Densest where thresholds lie, so that straight lines between the points follow a BEB curve.
ENERGIES_EV = (
    *range(4, 23),
    *(24, 26, 28, 30, 33, 36, 40, 45, 50, 55, 60, 65, 70, 80, 90, 100),
    *(120, 140, 170, 200, 250, 300, 350, 400, 500, 600, 700, 850, 1000),
)

TABLES = {
    "cross-sections": Table(
        "One row for each total single-ionization cross section. The curve is in the array of the same name.",
        "cross-sections",
        columns(
            ROW,
            ("ionization_energy_ev", pa.float32(), "Where the curve starts."),
            ("sigma_70ev_a2", pa.float32(), "The total at 70 eV, in Å²."),
            ("sigma_max_a2", pa.float32(), "Its highest stored value, in Å²."),
            ("method", TEXT, "`fast` for an estimate; `ab-initio` for BEB on computed orbitals, shipped ones too."),
            ("ratios_from", TEXT, "`predicted spectrum`, `given spectrum` or `atom`; null if there are no channels."),
            ("outside_domain", TEXT, "Why the fast estimate is far from its training set; else null."),
        ),
        row_group=8192,
    ),
    "channels": Table(
        "One row for each product ion, from which its partial cross section is computed on reading.",
        "cross-sections",
        columns(
            ROW,
            ("formula", TEXT, "The formula of the singly charged cation, as in `ions`."),
            (
                "branching_ratio",
                pa.float32(),
                "Its share of the total at 70 eV. A compound's shares add up to 1. Null marks a missing channel.",
            ),
            ("appearance_energy_ev", pa.float32(), "Its threshold. A compound's lowest is its ionization energy."),
            ("threshold_from", TEXT, "`given`, `CCSD(T)` or `DFT`; null for an estimate and for the parent ion."),
            ("products", TEXT, "The neutral products, where a reaction was given or computed."),
        ),
        row_group=65_536,
    ),
}

ARRAYS = {
    "cross-sections": Array(
        "Total single-ionization cross sections in Å², where NaN means no result. The columns are at "
        f"{', '.join(map(str, ENERGIES_EV))} eV.",
        "cross-sections",
        "float16",
        "energy",
        len(ENERGIES_EV),
        float("nan"),
    ),
}
