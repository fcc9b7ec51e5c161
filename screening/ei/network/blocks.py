"""The layers that pass messages: between atoms, and between formulas."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from screening.ei.network.atoms import BOND_CODES, FAR, SEATS
from screening.ei.network.features import Batch
from screening.ei.network.layers import Residual, Table, bounded_exp, sum_into, take
from screening.ei.network.plan import Shape
from screening.ei.network.subformulas import RELATIVES

_HEAD_WIDTH = 16
_DISTANCES = 16


class Seating(NamedTuple):
    """The atoms laid out in SEATS rows for each molecule. Those that find no seat share the last and sit out."""

    seat: Tensor
    seated: Tensor
    distance: Tensor  # One-hot, [molecule, seat, seat, distance].
    barred: Tensor

    @classmethod
    def of(cls, batch: Batch) -> "Seating":
        place, rows = batch["atom_place"], len(batch["molecule_size"]) * SEATS
        seat = batch["atom_molecule"] * SEATS + place.clamp(max=SEATS - 1)
        steps = sum_into(batch["atom_distances"].float(), seat, rows).view(-1, SEATS, SEATS, 1)
        distance = steps.clamp(max=_DISTANCES - 1) == torch.arange(_DISTANCES, device=seat.device)
        return cls(seat, (place < SEATS - 1)[:, None], distance.float(), (steps >= FAR) * -1e4)


class AtomLayer(Residual):
    """An atom hears of its neighbours, of the whole molecule and, with attention, of atoms further off."""

    def __init__(self, shape: Shape) -> None:
        width, hidden = shape.atom_width, shape.atom_hidden
        super().__init__(width, hidden, shape.dropout)
        self.send = nn.Linear(width, width, bias=False)
        self.receive = nn.Linear(width, hidden, bias=False)
        self.whole = nn.Linear(width, hidden, bias=False)
        self.bonds = Table(BOND_CODES, width, 0.5)
        if heads := shape.attention_heads:
            self.ask = nn.Linear(width, 3 * heads * _HEAD_WIDTH)
            self.answer = nn.Linear(heads * _HEAD_WIDTH, hidden, bias=False)
            self.reach = Table(_DISTANCES, heads, 1.0)

    def forward(self, atoms: Tensor, batch: Batch, seating: Seating | None) -> Tensor:
        normed, owner, size = self.norm(atoms), batch["atom_molecule"], batch["molecule_size"]
        messages = take(self.send(normed), batch["edge_source"]).add_(self.bonds(batch["edge_code"][:, None]))
        received = sum_into(messages.relu_(), batch["edge_target"], len(atoms))
        mean = sum_into(normed, owner, len(size)) / size.clamp(min=1)[:, None]
        hidden = self.up(normed).addmm_(received, self.receive.weight.T).add_(take(self.whole(mean), owner))
        if seating:
            hidden.addmm_(self._attend(normed, seating), self.answer.weight.T)
        return self.finish(atoms, hidden)

    def _attend(self, atoms: Tensor, seating: Seating) -> Tensor:
        molecules = len(seating.distance)
        asked = sum_into(self.ask(atoms), seating.seat, molecules * SEATS)
        query, key, value = asked.view(molecules, SEATS, 3, -1, _HEAD_WIDTH).permute(2, 0, 3, 1, 4)
        bias = (seating.distance @ self.reach.rows + seating.barred).permute(0, 3, 1, 2)
        answers = (query @ key.mT * _HEAD_WIDTH**-0.5 + bias).softmax(-1) @ value
        return take(answers.transpose(1, 2).reshape(molecules * SEATS, -1), seating.seat) * seating.seated


class FormulaLayer(Residual):
    """A formula hears of those that it may come from, as C6H5+ from C7H5O+, and of its strongest rivals."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape.width, shape.width, shape.dropout)
        self.relative_width, self.rival_width = shape.relative_width, shape.rival_width
        if shape.relative_width:
            self.send = nn.Linear(shape.width, shape.relative_width, bias=False)
            self.receive = nn.Linear(shape.relative_width * RELATIVES, shape.width, bias=False)
        if shape.rival_width:
            self.vote = nn.Linear(shape.width, 1 + shape.rival_width)
            self.heard = nn.Linear(shape.rival_width, shape.width, bias=False)

    def forward(self, formulas: Tensor, batch: Batch) -> Tensor:
        normed, owner = self.norm(formulas), batch["formula_molecule"]
        hidden = self.up(normed)
        if self.relative_width:
            hidden.addmm_(take(self.send(normed), batch["formula_relatives"]).flatten(1), self.receive.weight.T)
        if self.rival_width:
            vote = self.vote(normed)
            weight = bounded_exp(vote[:, :1])
            pooled = sum_into(torch.cat([weight, weight * vote[:, 1:]], 1), owner, len(batch["molecule_size"]))
            hidden.add_(take(self.heard(pooled[:, 1:] / (pooled[:, :1] + 1e-3)), owner))
        return self.finish(formulas, hidden)
