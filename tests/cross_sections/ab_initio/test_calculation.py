import json

import numpy as np
import pytest

from screening.cross_sections.ab_initio import Settings, cache_key, calculate, thresholds, total
from screening.cross_sections.ab_initio.starts import starting_point
from screening.cross_sections.ab_initio.states import ground_state
from screening.cross_sections.ab_initio.store import shipped
from screening.errors import Rejected


@pytest.mark.parametrize("smiles", ["O", "C=O", "[O]O", "FCl(F)F"])
def test_the_shipped_results_are_those_of_this_method(smiles):
    result, kept = calculate(smiles), shipped()[smiles]
    assert json.loads(json.dumps(result)) == result
    assert result["ionization_energy_ev"] == pytest.approx(kept["ionization_energy_ev"], abs=0.05)
    assert total(result, [20, 70, 1000]) == pytest.approx(total(kept, [20, 70, 1000]), rel=0.02)


def test_a_core_potential_leaves_out_only_the_deep_core():
    result = calculate("CI")
    assert sum(result["occupation"]) == 62 - 28
    assert result["ionization_energy_ev"] == pytest.approx(9.7, abs=0.3)


@pytest.mark.parametrize(("smiles", "multiplicity"), [("[NH]", 3), ("F[C]F", 1), ("[CH3]", 2), ("CCO", 1)])
def test_ground_spin_state(smiles, multiplicity):
    assert ground_state(smiles).multiplicity == multiplicity


def test_the_user_sets_the_spin_state():
    triplet = calculate("C=O", Settings(multiplicity=3))
    assert triplet["multiplicity"] == 3
    assert triplet["ionization_energy_ev"] < shipped()["C=O"]["ionization_energy_ev"] - 1


@pytest.mark.parametrize("energy", [9.0, 15.0])
def test_the_curve_starts_at_an_empirical_ionization_energy(energy):
    result = calculate("C=O", Settings(ionization_energy_ev=energy))
    below, above = total(result, [energy, energy + 0.1])
    assert (result["ionization_energy_ev"], below) == (energy, 0)
    assert above > 0


@pytest.mark.parametrize(("smiles", "right_angles"), [("FCl(F)F", 2), ("FS(F)(F)F", 4), ("FS(F)(F)(F)(F)F", 12)])
def test_hypervalent_shapes(smiles, right_angles):
    molecule = starting_point(smiles, 0)
    bonds = molecule.positions[molecule.numbers == 9]
    assert np.isclose(bonds @ bonds.T, 0).sum() == 2 * right_angles


@pytest.mark.parametrize(
    ("smiles", "settings", "kind"),
    [
        ("O", Settings(multiplicity=2), "impossible spin state"),
        ("[H][H]", Settings(multiplicity=5), "impossible spin state"),
        ("C" * 51, Settings(), "too large"),
        ("F[U](F)(F)(F)(F)F", Settings(), "no basis set"),
        ("C=O", Settings(reactions=("CHO+ + H2",)), "invalid reaction"),
        ("C=O", Settings(reactions=("CHO + H",)), "invalid reaction"),
    ],
)
def test_rejects(smiles, settings, kind):
    with pytest.raises(Rejected, match=f"^{kind}: "):
        calculate(smiles, settings)


@pytest.fixture(scope="module")
def fragments():
    return {}


def test_threshold_of_a_proton(fragments):
    # 13.60 eV to ionize the atom, and 4.48 eV to break the bond. The parent and foreign ions get none.
    (found,) = calculate("[H][H]", Settings(ions=("H", "H2", "C")), fragments)["thresholds"]
    assert found == {"ion": "H", "energy_ev": pytest.approx(18.08, abs=0.06), "products": "H", "level": "CCSD(T)"}


def test_equation_5_starts_from_the_empirical_ionization_energy(fragments):
    # H2+ is bound by 2.65 eV.
    (found,) = calculate("[H][H]", Settings(None, 15.0, reactions=("H+ + H",)), fragments)["thresholds"]
    assert found["energy_ev"] == pytest.approx(17.65, abs=0.06)
    kept = dict(fragments)
    (shifted,) = calculate("[H][H]", Settings(None, 16.0, reactions=("H+ + H",)), fragments)["thresholds"]
    assert shifted["energy_ev"] == pytest.approx(found["energy_ev"] + 1)
    assert all(fragments[key] is kept[key] for key in fragments)


def test_dft_takes_over_beyond_the_size_for_coupled_cluster(fragments, monkeypatch):
    monkeypatch.setattr(thresholds, "MOST_FUNCTIONS", 5)
    (found,) = calculate("[H][H]", Settings(ions=("H",)), fragments)["thresholds"]
    assert (found["level"], found["energy_ev"]) == ("DFT", pytest.approx(18.08, abs=0.15))


def test_cache_key():
    assert cache_key("N", Settings(ions=("H", "N"))) == cache_key("N", Settings(ions=("N", "H")))
    different = [Settings(), Settings(2), Settings(None, 10.0), Settings(ions=("H",)), Settings(reactions=("H",))]
    assert len({cache_key(smiles, settings) for smiles in "NO" for settings in different}) == 10
