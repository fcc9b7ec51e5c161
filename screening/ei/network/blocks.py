"""The residual layers, and those of them that pass messages: between atoms, and between formulas."""

from typing import NamedTuple

from screening.ei.network.atoms import BOND_CODES, FAR, SEATS
from screening.ei.network.features import Batch
from screening.ei.network.plan import Shape
from screening.ei.network.subformulas import RELATIVES
from screening.learning.layers import Layer, Linear, Norm, Table
from screening.learning.operations import (
    Array,
    add_rows,
    bounded_exp,
    dropout,
    floats,
    is_learning,
    library,
    rectified,
    softmax,
    sum_into,
    take,
)

_HEAD_WIDTH = 16
_DISTANCES = 16


class Residual(Layer):
    """A residual perceptron, whose hidden layer may take in more."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        self.norm = Norm(width)
        self.up, self.down = Linear(width, hidden), Linear(hidden, width, bias=False)
        self.dropout = dropout

    def finish(self, rows: Array, hidden: Array) -> Array:
        changed = self.down(dropout(rectified(hidden), self.dropout, is_learning(self.down.weight)))
        changed += rows
        return changed


class Block(Residual):
    def __call__(self, rows: Array) -> Array:
        return self.finish(rows, self.up(self.norm(rows)))


class Seating(NamedTuple):
    """The atoms laid out in SEATS rows for each molecule. Those that find no seat share the last and sit out."""

    seat: Array
    seated: Array
    distance: Array  # One-hot, [molecule, seat, seat, distance].
    barred: Array

    @classmethod
    def of(cls, batch: Batch) -> "Seating":
        place, rows = batch["atom_place"], len(batch["molecule_size"]) * SEATS
        seat = batch["atom_molecule"] * SEATS + place.clip(max=SEATS - 1)
        steps = sum_into(floats(batch["atom_distances"]), seat, rows).reshape(-1, SEATS, SEATS, 1)
        distance = steps.clip(max=_DISTANCES - 1) == library(seat).arange(_DISTANCES, device=seat.device)
        return cls(seat, (place < SEATS - 1)[:, None], floats(distance), floats(steps >= FAR) * -1e4)


class AtomLayer(Residual):
    """An atom hears of its neighbours, of the whole molecule and, with attention, of atoms further off."""

    def __init__(self, shape: Shape) -> None:
        width, hidden = shape.atom_width, shape.atom_hidden
        super().__init__(width, hidden, shape.dropout)
        self.send = Linear(width, width, bias=False)
        self.receive = Linear(width, hidden, bias=False)
        self.whole = Linear(width, hidden, bias=False)
        self.bonds = Table(BOND_CODES, width, 0.5)
        if heads := shape.attention_heads:
            self.ask = Linear(width, 3 * heads * _HEAD_WIDTH)
            self.answer = Linear(heads * _HEAD_WIDTH, hidden, bias=False)
            self.reach = Table(_DISTANCES, heads, 1.0)

    def __call__(self, atoms: Array, batch: Batch, seating: Seating | None) -> Array:
        normed, owner, size = self.norm(atoms), batch["atom_molecule"], batch["molecule_size"]
        messages = self.bonds.add_to(take(self.send(normed), batch["edge_source"]), batch["edge_code"][:, None])
        received = sum_into(rectified(messages), batch["edge_target"], len(atoms))
        mean = sum_into(normed, owner, len(size)) / size.clip(min=1)[:, None]
        hidden = add_rows(self.up(normed), self.whole(mean), owner)
        hidden += self.receive(received)
        if seating:
            hidden += self.answer(self._attend(normed, seating))
        return self.finish(atoms, hidden)

    def _attend(self, atoms: Array, seating: Seating) -> Array:
        molecules, move = len(seating.distance), library(atoms).moveaxis
        asked = sum_into(self.ask(atoms), seating.seat, molecules * SEATS)
        query, key, value = move(asked.reshape(molecules, SEATS, 3, -1, _HEAD_WIDTH), (2, 3), (0, 2))
        bias = move(seating.distance @ self.reach.rows + seating.barred, 3, 1)
        answers = softmax(query @ key.mT * _HEAD_WIDTH**-0.5 + bias, -1) @ value
        return take(answers.swapaxes(1, 2).reshape(molecules * SEATS, -1), seating.seat) * seating.seated


class FormulaLayer(Residual):
    """A formula hears of those that it may come from, as C6H5+ from C7H5O+, and of its strongest rivals."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape.width, shape.width, shape.dropout)
        self.relative_width, self.rival_width = shape.relative_width, shape.rival_width
        if shape.relative_width:
            self.send = Linear(shape.width, shape.relative_width, bias=False)
            self.receive = Linear(shape.relative_width * RELATIVES, shape.width, bias=False)
        if shape.rival_width:
            self.vote = Linear(shape.width, 1 + shape.rival_width)
            self.heard = Linear(shape.rival_width, shape.width, bias=False)

    def __call__(self, formulas: Array, batch: Batch) -> Array:
        normed, owner, molecules = self.norm(formulas), batch["formula_molecule"], len(batch["molecule_size"])
        hidden = self.up(normed)
        if self.relative_width:
            hidden += self.receive(take(self.send(normed), batch["formula_relatives"]).reshape(len(normed), -1))
        if self.rival_width:
            vote = self.vote(normed)
            weight = bounded_exp(vote[:, 0])
            pooled = sum_into(vote, owner, molecules, weight)[:, 1:] / (
                sum_into(weight, owner, molecules)[:, None] + 1e-3
            )
            add_rows(hidden, self.heard(pooled), owner)
        return self.finish(formulas, hidden)
