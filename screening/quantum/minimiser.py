"""Relax a geometry in few gradients: L-BFGS on top of a model Hessian of springs, in atomic units.

A semi-empirical gradient takes milliseconds, less than one step of a general optimiser in internal coordinates.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from screening.chem.bonding import bonded
from screening.quantum.molecule import BOHR_ANGSTROM

Array = NDArray[np.float64]

# Hartree/bohr²: along a bond, across an angle, between other close atoms, and on each coordinate.
_BOND, _ANGLE, _CONTACT, _FLOOR = 0.42, 0.07, 0.01, 0.002
_LONGEST_STEP = 0.7
_MEMORY = 20


def minimise(
    evaluate: Callable[[Array], tuple[float, Array]],
    numbers: NDArray[np.integer],
    positions: Array,
    tolerance: float,
    most_steps: int,
) -> None:
    """Call `evaluate`, which gives an energy and a gradient, at ever better positions."""
    energy, gradient = evaluate(positions)
    history: list[tuple[Array, Array]] = []
    reach, gain = _LONGEST_STEP, np.inf
    for _ in range(most_steps if len(numbers) > 1 else 0):
        springs = _Springs(numbers, positions)
        step = -_inverse_hessian(gradient.ravel(), history[-_MEMORY:], springs)
        if max(-0.5 * float(step @ gradient.ravel()), gain) < tolerance:
            return
        step *= min(1.0, reach / max(np.linalg.norm(step.reshape(-1, 3), axis=1).max(), 1e-12))
        trial = springs.follow(step)
        new_energy, new_gradient = evaluate(trial)
        moved, change = (trial - positions).ravel(), (new_gradient - gradient).ravel()
        if moved @ change > 1e-12:
            history.append((moved, change))
        if new_energy > energy + 0.1 * tolerance:
            reach = 0.5 * np.linalg.norm(moved.reshape(-1, 3), axis=1).max()
        else:
            gain, reach = energy - new_energy, min(2 * reach, _LONGEST_STEP)
            positions, energy, gradient = trial, new_energy, new_gradient


class _Springs:
    def __init__(self, numbers: NDArray[np.integer], positions: Array) -> None:
        bonds = bonded(numbers, positions * BOHR_ANGSTROM)
        apart = np.linalg.norm(positions[:, None] - positions, axis=2)
        contact = _CONTACT * np.exp(-0.7 * np.maximum(apart - 3.5, 0))
        stiffness = np.triu(np.select([bonds, bonds @ bonds], [_BOND, _ANGLE], contact), 1)
        self.positions, self.pairs = positions, np.nonzero(stiffness > 5e-4)
        self.stiffness = stiffness[self.pairs]
        self.lengths, self.wilson = self._measure(positions)
        hessian = (self.wilson.T * self.stiffness) @ self.wilson + _FLOOR * np.eye(positions.size)
        # Springs alone would let a flat or linear group bend freely.
        hessian += _CONTACT * np.kron(np.diag(bonds.sum(axis=1)) - bonds, np.eye(3))
        self.factor = cho_factor(hessian, check_finite=False)

    def solve(self, force: Array) -> Array:
        return cho_solve(self.factor, force, check_finite=False)

    def follow(self, step: Array) -> Array:
        """The positions after a step, bent so that turning a group does not stretch its bonds."""
        wanted, positions = self.lengths + self.wilson @ step, self.positions + step.reshape(-1, 3)
        for _ in range(2):
            lengths = np.linalg.norm(positions[self.pairs[0]] - positions[self.pairs[1]], axis=1)
            positions = positions + self.solve((self.stiffness * (wanted - lengths)) @ self.wilson).reshape(-1, 3)
        return positions

    def _measure(self, positions: Array) -> tuple[Array, Array]:
        one, other = self.pairs
        along = positions[one] - positions[other]
        lengths, springs = np.linalg.norm(along, axis=1), np.arange(len(one))
        wilson = np.zeros((len(one), *positions.shape))
        wilson[springs, one], wilson[springs, other] = along / lengths[:, None], -along / lengths[:, None]
        return lengths, wilson.reshape(len(one), positions.size)


def _inverse_hessian(gradient: Array, history: list[tuple[Array, Array]], springs: _Springs) -> Array:
    """Nocedal's two loops."""
    weights = []
    for moved, change in reversed(history):
        weights.append(moved @ gradient / (moved @ change))
        gradient = gradient - weights[-1] * change
    step = springs.solve(gradient)
    for (moved, change), weight in zip(history, reversed(weights), strict=True):
        step += moved * (weight - change @ step / (moved @ change))
    return step
