"""Label structures with the mean spectrum of several networks."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from screening.chem.formulas import MZ_COLUMNS
from screening.ei.network.batches import Examples, prefetch, training_features
from screening.ei.network.features import Features, conditions
from screening.ei.network.network import Network
from screening.ei.network.objective import cosines, quality_of, spectra_of

_WEAKEST = 1e-4
_BATCH = {"cpu": 128, "cuda": 2048}


@torch.no_grad()
def label(teachers: Sequence[Network], smiles: Sequence[str], progress: Callable[[int, int], None]) -> Examples:
    """With each spectrum go the teachers' disagreement and the error that they expect of themselves."""
    device, shape = teachers[0].device, teachers[0].shape
    size = _BATCH[device.type]

    def make(first: int) -> Features:
        block = smiles[first : first + size]
        return training_features(block, shape) | conditions(np.full(len(block), 70.0), np.zeros(len(block)))

    parts, done = [], 0
    for features in prefetch(make, range(0, len(smiles), size), device):
        batch = teachers[0].batch_of(features)
        outputs = [teacher(batch, int(features["molecule_mass"].max()) + 1) for teacher in teachers]
        spectra = torch.stack([spectra_of(output.amounts, batch) for output in outputs])
        mean = torch.nn.functional.normalize(spectra, dim=2).mean(0)
        expected = torch.stack([output.qualities[:, 0] for output in outputs]).mean(0)
        qualities = torch.stack([quality_of(cosines(spectra, mean).mean(0)), expected], 1)
        mean /= mean.amax(1, keepdim=True)
        kept = mean > _WEAKEST
        parts.append(
            [part.cpu().numpy() for part in (kept.sum(1), kept.nonzero()[:, 1].short(), mean[kept], qualities)]
        )
        done += len(mean)
        progress(done, len(smiles))

    peaks, mz, intensity, judgements = map(np.concatenate, zip(*parts, strict=True))
    return Examples(
        smiles=np.array(smiles, object),
        peaks=peaks,
        mz=mz.astype(np.uint16),
        intensity=intensity,
        energy_ev=np.full(done, 70, np.float32),
        instrument=np.zeros(done, np.int32),
        scan=np.tile(np.array([0, MZ_COLUMNS], np.int32), (done, 1)),
        floor=np.zeros(done, np.float32),
        weight=np.ones(done, np.float32),
        qualities=judgements,
    )
