"""The network: from atoms to cuts, to fragments, to formulas, to the amount of each ion."""

from functools import partial
from typing import Any, NamedTuple

from screening.chem.formulas import ELEMENTS
from screening.ei.network.atoms import ATOM_CODES, BOND_CODES, SHELL_FEATURES
from screening.ei.network.blocks import AtomLayer, Block, FormulaLayer, Seating
from screening.ei.network.cuts import CUT_KINDS, SPAN_CODES
from screening.ei.network.features import Batch, Features
from screening.ei.network.plan import Shape
from screening.ei.network.subformulas import FORMULA_CODES, SATURATIONS, SHIFTS, WINDOW
from screening.learning.layers import Layer, Linear, Norm, Table, in_turn
from screening.learning.operations import (
    Array,
    add_rows,
    beside,
    bounded_exp,
    detached,
    dropout,
    floats,
    is_learning,
    library,
    rectified,
    sum_into,
    take,
    take_sum,
    windows,
)

INSTRUMENTS = 64  # Row 0 is no instrument in particular.
# The error to expect of this network, its teachers' disagreement, and the error that they expect.
QUALITIES = 3

_INSTRUMENT_WIDTH = 16
# The fingerprint's spectrum has a score for each m/z and each loss up to these.
_MASSES, _LOSSES = 448, 320
# The cascade sees the peaks this far below and above each m/z.
_BELOW, _ABOVE = 28, 45
# An ion that no fragment explains starts out this weak.
_UNEXPLAINED = 0.0183
# Scores are exponents, so they start out small.
_SCORE_GAIN = 0.2


class Output(NamedTuple):
    amounts: Array  # [formula, slot]; each molecule's add up to 1.
    trained: tuple[Array, ...]  # The amounts that answer to the loss: the blend, or each of its two members.
    log_total: Array  # Of the amounts before they were scaled.
    qualities: Array


class Network(Layer):
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        atom, molecule, width = shape.atom_width, shape.molecule_width, shape.width
        self.instruments = Table(INSTRUMENTS, _INSTRUMENT_WIDTH, 0.0)
        self.context = Linear(len(ELEMENTS) + 2 + _INSTRUMENT_WIDTH, atom + 2 * molecule)

        self.atom_codes = Table(ATOM_CODES, atom, 0.4)
        self.shells = Linear(SHELL_FEATURES, atom, bias=False)
        if shape.environment_rows:
            self.environments = Table(shape.environment_rows, atom, 0.01)
        self.atom_layers = [AtomLayer(shape) for _ in range(shape.atom_layers)]
        self.atom_norm = Norm(atom)

        self.fingerprint = Table(shape.fingerprint_rows, molecule, 0.02)
        self.fingerprint_layers = [
            *(Block(molecule, molecule, shape.fingerprint_dropout) for _ in range(2)),
            Norm(molecule),
        ]
        self.by_mass = Linear(molecule, _MASSES + _LOSSES, gain=_SCORE_GAIN)
        self.pool = Linear(2 * atom, molecule, bias=False)
        self.molecule_layers = [Block(molecule, molecule, shape.dropout), Norm(molecule)]
        self.molecule_out = Linear(molecule, width)
        self.qualities = [Linear(2 * molecule, 128), rectified, Linear(128, QUALITIES)]

        self.formula_codes = Table(FORMULA_CODES, width, 0.1)
        if shape.formula_rows:
            self.formula_hashes = Table(shape.formula_rows, width, 0.01)

        self.cut_ends = Linear(atom, 2 * width, bias=False)
        self.cut_codes = Table(CUT_KINDS * BOND_CODES, width)
        self.side_pool = Linear(atom, 2 * width, bias=False)
        self.side_saturations = Table(SATURATIONS, width)
        self.side_layer = Block(width, width, shape.dropout)

        self.fragment_codes = Table(SATURATIONS + SPAN_CODES, width)
        self.fragment_layers = [Block(width, width, shape.dropout) for _ in range(shape.fragment_layers)]
        self.shifts = Linear(width, SHIFTS, gain=_SCORE_GAIN)

        self.from_amounts = Linear(WINDOW, width, bias=False)
        self.formula_layers = [FormulaLayer(shape) for _ in range(shape.formula_layers)]
        self.formula_norm = Norm(width)
        self.slots = Linear(width, 2 * WINDOW, gain=_SCORE_GAIN)

        if cascade := shape.cascade_width:
            self.taps = Linear(_BELOW + _ABOVE + 1, cascade)
            self.cascade_mass = Table(_MASSES, cascade, 0.1)
            self.cascade_molecule = Linear(molecule, cascade)
            self.cascade_out = Linear(cascade, 1)

    @property
    def device(self) -> Any:
        """That of torch, or "cpu" if the weights are NumPy's."""
        return self.slots.weight.device

    def batch_of(self, features: Features) -> Batch:
        return {name: beside(self.slots.weight, array) for name, array in features.items()}

    def __call__(self, batch: Batch, columns: int) -> Output:
        """`columns` must exceed every molecule's nominal mass."""
        shape, owner, size = self.shape, batch["atom_molecule"], batch["molecule_size"][:, None].clip(min=1)
        join = partial(library(size).concatenate, axis=1)
        given = (batch["molecule_counts"], batch["molecule_energy"], self.instruments(batch["molecule_instrument"]))
        context = self.context(join(given))
        for_molecule = context[:, shape.atom_width : -shape.molecule_width]
        for_fingerprint = context[:, -shape.molecule_width :]

        atoms = self._atoms(batch, context[:, : shape.atom_width])
        total = sum_into(atoms, owner, len(size))
        pooled = self.pool(join([total / size, total / 16]))
        weights = self._thinned(batch["atom_weights"])
        bits = sum_into(self.fingerprint(self.fingerprint.codes_of(batch["atom_hashes"]), weights), owner, len(size))
        fingerprint = in_turn(self.fingerprint_layers, bits + for_fingerprint + (pooled if shape.joint else 0))
        molecule = in_turn(self.molecule_layers, pooled + for_molecule + (fingerprint if shape.joint else 0))
        summary = join([molecule, fingerprint])
        qualities = in_turn(self.qualities, summary if shape.joint else detached(summary))

        formulas = take(self.molecule_out(molecule), batch["formula_molecule"])
        self.formula_codes.add_to(formulas, batch["formula_codes"])
        if shape.formula_rows:
            self.formula_hashes.add_to(formulas, self.formula_hashes.codes_of(batch["formula_hashes"]))
        direct, fragments = self._fragments(batch, self._sides(batch, atoms, total, formulas), formulas)
        fragments += formulas
        amounts = self._ions(batch, fragments, direct)
        return Output(*self._blend(batch, amounts, fingerprint, molecule, columns), qualities)

    def _thinned(self, weights: Array) -> Array:
        return dropout(weights, self.shape.fingerprint_dropout, is_learning(self.slots.weight))

    def _atoms(self, batch: Batch, context: Array) -> Array:
        atoms = self.atom_codes.add_to(self.shells(floats(batch["atom_shells"]) ** 0.5), batch["atom_codes"])
        add_rows(atoms, context, batch["atom_molecule"])
        if self.shape.environment_rows:
            codes = self.environments.codes_of(batch["atom_hashes"][:, 1:3])
            self.environments.add_to(atoms, codes, self._thinned(floats(library(codes).ones_like(codes))))
        seating = Seating.of(batch) if self.shape.attention_heads else None
        for layer in self.atom_layers:
            atoms = layer(atoms, batch, seating)
        return self.atom_norm(atoms)

    def _sides(self, batch: Batch, atoms: Array, total: Array, formulas: Array) -> Array:
        """What it means to a fragment to have lost each side of each cut."""
        xp, cuts, width = library(atoms), len(batch["cut_real"]), self.shape.width
        # An atom has one row as the end that stays and one as the end that leaves.
        ends, bond_atoms = self.cut_ends(atoms).reshape(-1, width), 2 * batch["cut_atoms"]
        bonds = take_sum(ends, xp.stack([bond_atoms, xp.flip(bond_atoms, (1,)) + 1], 3).reshape(-1, 2))
        codes = xp.stack([batch["cut_codes"]] * 2, 1).reshape(-1, 1)
        bonds = rectified(self.cut_codes.add_to(bonds, codes)).reshape(cuts, 2, 2, width)
        inner = sum_into(take(atoms, batch["member_atom"]), batch["member_cut"], cuts)
        sums = xp.stack([inner, take(total, batch["cut_molecule"]) - inner], 1)
        pooled = self.side_pool(sums * (0.5 / batch["cut_sizes"].clip(min=1) ** 0.5)[..., None])
        sides = xp.flip(pooled[..., width:], (1,)) + pooled[..., :width] + 0.5 * (bonds[:, :, 0] + bonds[:, :, 1])
        sides = add_rows(sides.reshape(-1, width), formulas, batch["cut_formulas"].reshape(-1))
        sides = self.side_layer(self.side_saturations.add_to(sides, batch["cut_saturations"].reshape(-1, 1)))
        return (sides.reshape(cuts, -1) * (0.5 * batch["cut_real"][:, None])).reshape(-1, width)

    def _fragments(self, batch: Batch, sides: Array, formulas: Array) -> tuple[Array, Array]:
        """The ions that the fragments give, and the fragments of each formula, averaged by their yield."""
        xp, formula, count = library(sides), batch["fragment_formula"], len(formulas)
        fragments = add_rows(take(formulas, formula), sides, batch["fragment_lost"])
        self.fragment_codes.add_to(fragments, batch["fragment_codes"])
        fragments = rectified(in_turn(self.fragment_layers, fragments))
        yields = bounded_exp(self.shifts(fragments) - 3)
        # Shifts that fall outside the window land in a spare slot at either end.
        slots = batch["fragment_slot"][:, None] + xp.arange(1, SHIFTS + 1, dtype=xp.int32, device=self.device)
        cells = slots.clip(0, WINDOW + 1) + formula[:, None] * (WINDOW + 2)
        direct = sum_into(yields.reshape(-1), cells.reshape(-1), count * (WINDOW + 2)).reshape(count, -1)
        strength = _row_sums(yields)
        shares = strength / take(sum_into(strength, formula, count) + 0.05, formula)
        return direct[:, 1:-1], sum_into(fragments, formula, count, shares)

    def _ions(self, batch: Batch, formulas: Array, direct: Array) -> Array:
        """Scale the fragments' ions, and add those that no fragment explains."""
        formulas += self.from_amounts(0.5 * library(direct).log(direct * 20 + 1))
        for layer in self.formula_layers:
            formulas = layer(formulas, batch)
        factors = bounded_exp(self.slots(self.formula_norm(formulas)))
        return (direct * factors[:, :WINDOW] + _UNEXPLAINED * factors[:, WINDOW:]) * (batch["formula_masses"] > 0)

    def _blend(
        self, batch: Batch, amounts: Array, fingerprint: Array, molecule: Array, columns: int
    ) -> tuple[Array, tuple[Array, ...], Array]:
        """Mix in the fingerprint's spectrum. The ions of one mass share it as they share the fragments'."""
        xp, cells = library(amounts), batch["formula_masses"] + batch["formula_molecule"][:, None] * columns
        spectrum = sum_into(amounts.reshape(-1), cells.reshape(-1), len(molecule) * columns).reshape(-1, columns)
        mass = xp.arange(columns, dtype=xp.int32, device=self.device)
        loss, by_mass = (batch["molecule_mass"][:, None] - mass).clip(min=0), mass.clip(max=_MASSES - 1)
        scores = self.by_mass(fingerprint)
        scores = _in_rows(scores, by_mass) + _in_rows(scores, loss.clip(max=_LOSSES - 1) + _MASSES)
        guessed, drawn = _summing_to_1(bounded_exp(scores) * (spectrum > 0)), _summing_to_1(spectrum)
        if self.shape.cascade_width:
            drawn = _summing_to_1(drawn * self._cascade(drawn, molecule, by_mass, loss))

        def shared(peaks: Array, amounts: Array = amounts, spectrum: Array = spectrum) -> Array:
            return amounts * take((peaks / (spectrum + 1e-15)).reshape(-1), cells)

        blend = shared(drawn + self.shape.fingerprint_share * (guessed - drawn))
        log_total = xp.log(spectrum.sum(1) + 1e-20)
        if self.shape.joint or not is_learning(self.slots.weight):
            return blend, (blend,), log_total
        return blend, (shared(drawn), shared(guessed, detached(amounts), detached(spectrum))), log_total

    def _cascade(self, spectrum: Array, molecule: Array, by_mass: Array, loss: Array) -> Array:
        """A factor for each peak, from the peaks around it and from its complement."""
        roots = (spectrum * 30 + 1e-3) ** 0.5 - 1e-3**0.5
        taps = library(roots).concatenate([windows(roots, _BELOW, _ABOVE - 1), _in_rows(roots, loss)[..., None]], 2)
        hidden = self.taps(taps) + self.cascade_molecule(molecule)[:, None] + take(self.cascade_mass.rows, by_mass)
        return bounded_exp(self.cascade_out(rectified(hidden))[..., 0])


def _in_rows(values: Array, columns: Array) -> Array:
    """Each row's values at its own columns."""
    xp = library(values)
    starts = xp.arange(len(values), dtype=xp.int32, device=values.device)[:, None] * values.shape[1]
    return take(values.reshape(-1), starts + columns)


def _row_sums(rows: Array) -> Array:
    """As a product, since both libraries are slow to add up short rows."""
    return rows @ library(rows).ones_like(rows[0])


def _summing_to_1(spectra: Array) -> Array:
    return spectra / (spectra.sum(1, keepdims=True) + 1e-20)
