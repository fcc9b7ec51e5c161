import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screening.cross_sections.beb import beb
from screening.cross_sections.grid import AT_REFERENCE, ENERGIES_EV, total_at
from screening.cross_sections.partials import partials

# Made up, and like those of a small hydride.
BINDING, KINETIC, OCCUPATION = np.array([10.5, 16.8, 30.0]), np.array([43.0, 36.0, 50.0]), np.array([2, 4, 2])
STORED = beb(ENERGIES_EV, BINDING, KINETIC, OCCUPATION).astype(np.float16)
RATIOS, THRESHOLDS = np.array([0.538, 0.428, 0.026, 0.008]), np.array([10.5, 15.7, 22.8, 26.6])
FINE = np.geomspace(5, 1000, 400)


def test_the_stored_points_give_back_the_curve():
    exact = beb(FINE, BINDING, KINETIC, OCCUPATION)
    assert np.abs(total_at(FINE, STORED, 10.5) - exact).max() < 0.01 * exact.max()
    assert not total_at(FINE[FINE <= 10.5], STORED, 10.5).any()


@given(st.lists(st.tuples(st.floats(1e-3, 1), st.floats(10.5, 69)), max_size=12), st.sampled_from([0.0, 1e-3, 1.0]))
def test_the_default_form_conserves(fragments, parent):
    ratios, thresholds = np.array([(parent if fragments else 1, 10.5), *fragments]).T
    energies = np.append(FINE, 70)
    lines = partials(energies, STORED, 10.5, ratios, thresholds, "conserving")
    np.testing.assert_allclose(lines.sum(axis=0), total_at(energies, STORED, 10.5))
    assert (lines >= 0).all()
    assert not lines[energies <= thresholds[:, None]].any()
    np.testing.assert_allclose(lines[:, -1] / lines[:, -1].sum(), ratios / ratios.sum())


def test_equation_4_is_the_papers():
    energies = np.array([15.0, 70.0])
    shares = partials(energies, STORED, 10.5, RATIOS, THRESHOLDS, "equation-4") / total_at(energies, STORED, 10.5)
    assert shares[:, 0] == pytest.approx([0.538 * (1 - 0.7**1.5), 0, 0, 0])
    assert shares[:, 1].sum() == pytest.approx(0.92, abs=0.005)


def test_m_beb_needs_no_stored_orbitals():
    exact = beb(ENERGIES_EV, BINDING + (THRESHOLDS - 10.5)[:, None], KINETIC, OCCUPATION)
    exact *= (RATIOS * STORED[AT_REFERENCE] / exact[:, AT_REFERENCE])[:, None]
    lines = partials(ENERGIES_EV, STORED, 10.5, RATIOS, THRESHOLDS, "m-beb")
    assert (np.abs(lines - exact).max(axis=1) < [0.01, 0.02, 0.05, 0.05] * exact.max(axis=1)).all()
    assert ((lines > 0) == (THRESHOLDS[:, None] < ENERGIES_EV)).all()
