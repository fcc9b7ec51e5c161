"""From ion amounts to spectra, and how far those are from the targets."""

import torch
from torch import Tensor
from torch.nn import functional

from screening.chem.formulas import MZ_COLUMNS
from screening.ei.network.batches import PATTERN
from screening.ei.network.features import Batch
from screening.ei.network.network import Output
from screening.ei.network.plan import Stage
from screening.ei.network.subformulas import WINDOW
from screening.learning.operations import sum_into

_SPREAD = WINDOW + PATTERN - 1
# Nearly every molecule has a peak below this m/z, so a record without one was not scanned there.
_LATE_START = 60


def spectra_of(amounts: Tensor, batch: Batch) -> Tensor:
    """Spread each ion over its isotope pattern."""
    molecules, steps = len(batch["molecule_size"]), torch.arange(_SPREAD, device=amounts.device)
    fold = ((steps[:WINDOW, None] + steps[:PATTERN]).view(-1, 1) == steps).to(amounts.dtype)
    spread = (amounts[:, :, None] * batch["formula_pattern"][:, None]).flatten(1) @ fold
    masses = ((batch["formula_first"] + batch["formula_fewest"])[:, None] + steps).clamp(0, MZ_COLUMNS - 1)
    cells = batch["formula_molecule"][:, None] * MZ_COLUMNS + masses
    return sum_into(spread.flatten(), cells.flatten(), molecules * MZ_COLUMNS).view(molecules, MZ_COLUMNS)


def cosines(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(-1) * ((one * one).sum(-1) * (other * other).sum(-1) + 1e-20).rsqrt()


def quality_of(cosine: Tensor) -> Tensor:
    """A cosine on the scale on which it is predicted: the angle, roughly."""
    return (1 - cosine).clamp(min=0).sqrt()


def loss_of(output: Output, batch: Batch, stage: Stage) -> Tensor:
    predicted = torch.stack([spectra_of(part, batch) for part in output.trained])
    target, scan, weight = batch["molecule_spectrum"], batch["molecule_scan"], batch["molecule_weight"]
    mass = torch.arange(MZ_COLUMNS, device=target.device)
    # Below a record's first peak, either nothing was scanned or nothing was there.
    doubt = torch.where(scan[:, :1] < _LATE_START, stage.unscanned**2, 0.005)
    counted = torch.where(mass < scan[:, :1], doubt, 1.0) * (mass <= scan[:, 1:])
    # A record that lists only its strongest peaks agrees with any weaker ones.
    base = (predicted * counted).amax(-1, keepdim=True).detach().clamp(min=1e-9)
    unlisted = torch.minimum(predicted.detach() / base, batch["molecule_floor"][:, None]) * (mass >= scan[:, :1])
    target = torch.where(target > 0, target, unlisted)

    plain = cosines(predicted * counted.sqrt(), target)
    emphasis = counted * mass.clamp(min=12)
    overlap = ((predicted + 1e-9).sqrt() * target.sqrt() * emphasis).sum(-1)
    roots = overlap * ((predicted * emphasis).sum(-1) * (target * emphasis).sum(-1) + 1e-12).rsqrt()
    distance = stage.plain_weight * (1.02 - plain) ** stage.loss_power + (1.02 - roots) ** stage.loss_power

    qualities = torch.cat([quality_of(plain[0].detach())[:, None], batch["molecule_qualities"]], 1)
    known = ~qualities.isnan()
    misjudged = (functional.mse_loss(output.qualities, qualities.nan_to_num(), reduction="none") * known).sum(1)
    # Cosines leave the scale of the amounts free, and it must not drift to the bounds of the exponentials.
    drift = 1e-4 * (output.log_total - 3).square()
    return ((distance.sum(0) + 0.5 * misjudged + drift) * weight).sum() / len(weight)
