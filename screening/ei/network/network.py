"""The network: from atoms to cuts, to fragments, to formulas, to the amount of each ion."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from screening.chem.formulas import ELEMENTS
from screening.ei.network.atoms import ATOM_CODES, BOND_CODES, SHELL_FEATURES
from screening.ei.network.blocks import AtomLayer, FormulaLayer, Seating
from screening.ei.network.cuts import CUT_KINDS, SPAN_CODES
from screening.ei.network.features import Batch
from screening.ei.network.layers import Block, Table, bounded_exp, sum_into, take, take_sum
from screening.ei.network.plan import Shape
from screening.ei.network.subformulas import FORMULA_CODES, SATURATIONS, SHIFTS, WINDOW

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


class Output(NamedTuple):
    amounts: Tensor  # [formula, slot]; each molecule's add up to 1.
    trained: tuple[Tensor, ...]  # The amounts that answer to the loss: the blend, or each of its two members.
    log_total: Tensor  # Of the amounts before they were scaled.
    qualities: Tensor


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        atom, molecule, width, dropout = shape.atom_width, shape.molecule_width, shape.width, shape.dropout
        self.instruments = Table(INSTRUMENTS, _INSTRUMENT_WIDTH, 0.0)
        self.context = nn.Linear(len(ELEMENTS) + 2 + _INSTRUMENT_WIDTH, atom + 2 * molecule)

        self.atom_codes = Table(ATOM_CODES, atom, 0.4)
        self.shells = nn.Linear(SHELL_FEATURES, atom, bias=False)
        if shape.environment_rows:
            self.environments = Table(shape.environment_rows, atom, 0.01)
        self.atom_layers = nn.ModuleList(AtomLayer(shape) for _ in range(shape.atom_layers))
        self.atom_norm = nn.LayerNorm(atom)

        self.fingerprint = Table(shape.fingerprint_rows, molecule, 0.02)
        self.fingerprint_layers = nn.Sequential(
            *(Block(molecule, molecule, shape.fingerprint_dropout) for _ in range(2)), nn.LayerNorm(molecule)
        )
        self.by_mass = nn.Linear(molecule, _MASSES + _LOSSES)
        self.pool = nn.Linear(2 * atom, molecule, bias=False)
        self.molecule_layers = nn.Sequential(Block(molecule, molecule, dropout), nn.LayerNorm(molecule))
        self.molecule_out = nn.Linear(molecule, width)
        self.qualities = nn.Sequential(nn.Linear(2 * molecule, 128), nn.ReLU(), nn.Linear(128, QUALITIES))

        self.formula_codes = Table(FORMULA_CODES, width, 0.1)
        if shape.formula_rows:
            self.formula_hashes = Table(shape.formula_rows, width, 0.01)

        self.cut_ends = nn.Linear(atom, 2 * width, bias=False)
        self.cut_codes = Table(CUT_KINDS * BOND_CODES, width)
        self.side_pool = nn.Linear(atom, 2 * width, bias=False)
        self.side_saturations = Table(SATURATIONS, width)
        self.side_layer = Block(width, width, dropout)

        self.fragment_codes = Table(SATURATIONS + SPAN_CODES, width)
        self.fragment_layers = nn.Sequential(*(Block(width, width, dropout) for _ in range(shape.fragment_layers)))
        self.shifts = nn.Linear(width, SHIFTS)

        self.from_amounts = nn.Linear(WINDOW, width, bias=False)
        self.formula_layers = nn.ModuleList(FormulaLayer(shape) for _ in range(shape.formula_layers))
        self.formula_norm = nn.LayerNorm(width)
        self.slots = nn.Linear(width, 2 * WINDOW)

        if cascade := shape.cascade_width:
            self.taps = nn.Linear(_BELOW + _ABOVE + 1, cascade)
            self.cascade_mass = Table(_MASSES, cascade, 0.1)
            self.cascade_molecule = nn.Linear(molecule, cascade)
            self.cascade_out = nn.Linear(cascade, 1)
        with torch.no_grad():
            for scores in (self.shifts, self.slots, self.by_mass):
                scores.weight.mul_(0.2)

    @property
    def device(self) -> torch.device:
        return self.slots.weight.device

    def forward(self, batch: Batch, columns: int) -> Output:
        """`columns` must exceed every molecule's nominal mass."""
        shape, owner, size = self.shape, batch["atom_molecule"], batch["molecule_size"][:, None].clamp(min=1)
        given = (batch["molecule_counts"], batch["molecule_energy"], self.instruments(batch["molecule_instrument"]))
        widths = [shape.atom_width, shape.molecule_width, shape.molecule_width]
        for_atoms, for_molecule, for_fingerprint = self.context(torch.cat(given, 1)).split(widths, 1)

        atoms = self._atoms(batch, for_atoms)
        total = sum_into(atoms, owner, len(size))
        pooled = self.pool(torch.cat([total / size, total / 16], 1))
        weights = functional.dropout(batch["atom_weights"], shape.fingerprint_dropout, self.training)
        bits = sum_into(self.fingerprint.hashed(batch["atom_hashes"], weights), owner, len(size))
        fingerprint = self.fingerprint_layers(bits + for_fingerprint + (pooled if shape.joint else 0))
        molecule = self.molecule_layers(pooled + for_molecule + (fingerprint if shape.joint else 0))
        summary = torch.cat([molecule, fingerprint], 1)
        qualities = self.qualities(summary if shape.joint else summary.detach())

        formulas = take(self.molecule_out(molecule), batch["formula_molecule"])
        formulas.add_(self.formula_codes(batch["formula_codes"].int()))
        if shape.formula_rows:
            formulas.add_(self.formula_hashes.hashed(batch["formula_hashes"]))
        direct, fragments = self._fragments(batch, self._sides(batch, atoms, total, formulas), formulas)
        amounts = self._ions(batch, fragments.add_(formulas), direct)
        return Output(*self._blend(batch, amounts, fingerprint, molecule, columns), qualities)

    def _atoms(self, batch: Batch, context: Tensor) -> Tensor:
        atoms = self.shells(batch["atom_shells"].float().sqrt_()).add_(self.atom_codes(batch["atom_codes"]))
        atoms.add_(take(context, batch["atom_molecule"]))
        if self.shape.environment_rows:
            hashes = batch["atom_hashes"][:, 1:3]
            kept = functional.dropout(atoms.new_ones(hashes.shape), self.shape.fingerprint_dropout, self.training)
            atoms.add_(self.environments.hashed(hashes, kept))
        seating = Seating.of(batch) if self.shape.attention_heads else None
        for layer in self.atom_layers:
            atoms = layer(atoms, batch, seating)
        return self.atom_norm(atoms)

    def _sides(self, batch: Batch, atoms: Tensor, total: Tensor, formulas: Tensor) -> Tensor:
        """What it means to a fragment to have lost each side of each cut."""
        cuts, width = len(batch["cut_real"]), self.shape.width
        # An atom has one row as the end that stays and one as the end that leaves.
        ends, bond_atoms = self.cut_ends(atoms).view(-1, width), 2 * batch["cut_atoms"]
        bonds = take_sum(ends, torch.stack([bond_atoms, bond_atoms.flip(1) + 1], 3).view(-1, 2))
        codes = self.cut_codes(batch["cut_codes"].view(-1, 1)).view(cuts, 1, 2, width)
        bonds = (bonds.view(cuts, 2, 2, width) + codes).relu_()
        inner = sum_into(take(atoms, batch["member_atom"]), batch["member_cut"], cuts)
        sums = torch.stack([inner, take(total, batch["cut_molecule"]).sub_(inner)], 1)
        pooled = self.side_pool(sums * (0.5 * batch["cut_sizes"].clamp(min=1).rsqrt()[..., None]))
        sides = pooled[..., width:].flip(1).add_(pooled[..., :width])
        sides = sides.add_(bonds[:, :, 0] + bonds[:, :, 1], alpha=0.5).reshape(-1, width)
        sides = take(formulas, batch["cut_formulas"].flatten()).add_(sides)
        sides = self.side_layer(sides.add_(self.side_saturations(batch["cut_saturations"].view(-1, 1))))
        return (sides.view(cuts, 2, width) * (0.5 * batch["cut_real"][:, None, None])).view(-1, width)

    def _fragments(self, batch: Batch, sides: Tensor, formulas: Tensor) -> tuple[Tensor, Tensor]:
        """The ions that the fragments give, and the fragments of each formula, averaged by their yield."""
        formula, count = batch["fragment_formula"], len(formulas)
        fragments = take(formulas, formula).add_(take_sum(sides, batch["fragment_lost"]))
        fragments = self.fragment_layers(fragments.add_(self.fragment_codes(batch["fragment_codes"]))).relu_()
        yields = bounded_exp(self.shifts(fragments) - 3)
        # Shifts that fall outside the window land in a spare slot at either end.
        slots = batch["fragment_slot"][:, None] + torch.arange(1, SHIFTS + 1, device=self.device)
        cells = slots.clamp_(0, WINDOW + 1).add_(formula[:, None] * (WINDOW + 2))
        direct = sum_into(yields.flatten(), cells.flatten(), count * (WINDOW + 2)).view(count, -1)
        weighted = sum_into(fragments * yields.sum(1, keepdim=True), formula, count)
        return direct[:, 1:-1], weighted / (direct.sum(1, keepdim=True) + 0.05)

    def _ions(self, batch: Batch, formulas: Tensor, direct: Tensor) -> Tensor:
        """Scale the fragments' ions, and add those that no fragment explains."""
        formulas = torch.addmm(formulas, (direct * 20).add_(1).log(), self.from_amounts.weight.T, alpha=0.5)
        for layer in self.formula_layers:
            formulas = layer(formulas, batch)
        scale, further = bounded_exp(self.slots(self.formula_norm(formulas))).split(WINDOW, 1)
        return (direct * scale).add_(further, alpha=_UNEXPLAINED) * batch["formula_masses"].clamp(max=1).float()

    def _blend(
        self, batch: Batch, amounts: Tensor, fingerprint: Tensor, molecule: Tensor, columns: int
    ) -> tuple[Tensor, tuple[Tensor, ...], Tensor]:
        """Mix in the fingerprint's spectrum. The ions of one mass share it as they share the fragments'."""
        cells = batch["formula_masses"].int().add_(batch["formula_molecule"][:, None] * columns)
        spectrum = sum_into(amounts.flatten(), cells.flatten(), len(molecule) * columns).view(-1, columns)
        shares = amounts / take(spectrum.flatten() + 1e-15, cells)
        mass = torch.arange(columns, device=self.device)
        loss, by_mass = (batch["molecule_mass"][:, None] - mass).clamp_(min=0), mass.clamp(max=_MASSES - 1)
        scores = self.by_mass(fingerprint)
        scores = scores.index_select(1, by_mass) + scores.gather(1, loss.clamp(max=_LOSSES - 1) + _MASSES)
        guessed, drawn = _summing_to_1(bounded_exp(scores) * (spectrum > 0)), _summing_to_1(spectrum)
        if self.shape.cascade_width:
            drawn = _summing_to_1(drawn * self._cascade(drawn, molecule, by_mass, loss))

        log_total = (spectrum.sum(1) + 1e-20).log()
        blend = shares * take(drawn.lerp(guessed, self.shape.fingerprint_share).flatten(), cells)
        if self.shape.joint or not self.training:
            return blend, (blend,), log_total
        members = shares * take(drawn.flatten(), cells), shares.detach() * take(guessed.flatten(), cells)
        return blend, members, log_total

    def _cascade(self, spectrum: Tensor, molecule: Tensor, by_mass: Tensor, loss: Tensor) -> Tensor:
        """A factor for each peak, from the peaks around it and from its complement."""
        roots = (spectrum * 30 + 1e-3).sqrt() - 1e-3**0.5
        around = functional.pad(roots, (_BELOW, _ABOVE - 1)).unfold(1, _BELOW + _ABOVE, 1)
        hidden = self.taps(torch.cat([around, roots.gather(1, loss)[..., None]], 2))
        hidden = (hidden + self.cascade_molecule(molecule)[:, None]).add_(take(self.cascade_mass.rows, by_mass))
        return bounded_exp(self.cascade_out(hidden.relu_())[..., 0])


def _summing_to_1(spectra: Tensor) -> Tensor:
    return spectra / (spectra.sum(1, keepdim=True) + 1e-20)
