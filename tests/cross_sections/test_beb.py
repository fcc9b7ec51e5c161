import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screening.cross_sections.beb import beb, orbital_beb

ORBITALS = st.lists(st.tuples(st.floats(4, 500), st.floats(1, 800), st.integers(1, 6)), min_size=1, max_size=8)


@pytest.mark.parametrize("species", ["H2O", "H2"])
def test_reproduces_nist(data, species):
    orbitals, curve = (
        pd.read_csv(data / "cross_sections" / name).query(f"nist_id == '{species}'")
        for name in ("nist_orbitals.csv", "nist_beb_curves.csv")
    )
    found = beb(curve.energy_eV, orbitals.B_eV, orbitals.U_eV, orbitals.N)
    assert found == pytest.approx(curve.sigma_A2.to_numpy(), abs=0.0006)


def test_hydrogen_atom_by_hand():
    # With B = U = R and T = 2 R, equation 2 is pi a0^2 (1/2 + ln(2) / 24).
    assert beb([27.211386], [13.605693], [13.605693], [1]) == pytest.approx(0.879735 * (0.5 + np.log(2) / 24), 1e-5)


@given(ORBITALS)
def test_each_orbital_opens_at_its_binding_energy(orbitals):
    binding, kinetic, occupation = np.array(orbitals).T
    energies = np.r_[0, binding, binding * 1.001, 1000]
    curves = orbital_beb(energies, binding, kinetic, occupation)
    clear = ~np.isclose(energies, binding[:, None], rtol=1e-6)
    assert ((curves > 0) == (energies > binding[:, None]))[clear].all()
    assert not curves[energies <= binding[:, None]].any()


@given(ORBITALS, ORBITALS)
def test_a_padded_batch_equals_its_molecules(first, second):
    energies = [15, 70, 1000]
    batch = np.array([each + [(1, 0, 0)] * (8 - len(each)) for each in (first, second)])
    alone = [beb(energies, *np.array(each).T) for each in (first, second)]
    assert beb(energies, *batch.transpose(2, 0, 1)) == pytest.approx(np.array(alone))
