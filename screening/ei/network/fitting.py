"""Fit several networks to one stream of batches, with checkpoints."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from screening.ei.network.batches import Examples, balanced_batches, level_sizes, pad, prefetch
from screening.ei.network.features import Batch, Features
from screening.ei.network.learner import Learner
from screening.errors import ScreeningError

CHECKPOINT_SECONDS = 60.0
_EAGER_STEPS = 3
# The share of the records shown without their instrument, as every prediction is asked for.
_ANONYMOUS = 0.4

# The rows of a batch, and which of them go without their instrument.
_Draw = tuple[NDArray[np.integer], NDArray[np.bool_]]


def fit(
    learners: list[Learner],
    examples: Examples,
    rows: NDArray[np.integer],
    seed: int,
    checkpoint: Path,
    progress: Callable[[int, int], None],
) -> None:
    """Train on `rows` of the examples, from the checkpoint on if there is one. The first learner sets the pace."""
    device, stage, shape = learners[0].network.device, learners[0].stage, learners[0].network.shape
    sizes = np.fromiter(map(len, examples.smiles), np.int32, len(examples))
    per_epoch = max(len(rows) // stage.batch_size, 1)
    steps, done = stage.epochs * per_epoch, _restore(learners, checkpoint)

    def draws(first_step: int) -> Iterator[_Draw]:
        for epoch in range(first_step // per_epoch, stage.epochs):
            random = np.random.default_rng([seed, epoch])
            batches = balanced_batches(rows, sizes, stage.batch_size, random)
            drawn = zip(batches, random.random(batches.shape) < _ANONYMOUS, strict=True)
            yield from islice(drawn, max(first_step - epoch * per_epoch, 0), None)

    def features(draw: _Draw) -> Features:
        return examples.features(draw[0], shape, draw[1])

    schedule = torch.zeros(2, device=device)
    stepper: _Eager = _Eager(learners, schedule)
    if device.type == "cuda":
        stepper = _Replayed(learners, schedule, [level_sizes(features(draw)) for draw in islice(draws(0), 32)])
    saved = time.monotonic()
    batches = prefetch(lambda draw: stepper.prepare(features(draw)), draws(done), device)
    for step, batch in enumerate(batches, done + 1):
        warm_up, cool_down = step / min(200, 0.1 * steps + 1), 0.02 + 1.4 * (1 - step / steps)
        schedule.copy_(torch.tensor([min(warm_up, cool_down, 1), 1 / step]), non_blocking=True)
        if batch:
            stepper.step(batch)
        if step == steps or time.monotonic() - saved > CHECKPOINT_SECONDS:
            _save(learners, step, checkpoint)
            saved = time.monotonic()
        progress(step, steps)


class _Eager:
    def __init__(self, learners: list[Learner], schedule: Tensor) -> None:
        self.learners, self.schedule = learners, schedule

    def prepare(self, features: Features) -> Batch | None:
        return self.learners[0].network.batch_of(features)

    def step(self, batch: Batch) -> None:
        for learner in self.learners:
            learner.step(batch, self.schedule)


class _Replayed(_Eager):
    """A small network's step is bound by kernel launches, so each is a CUDA graph on a stream of its own."""

    def __init__(self, learners: list[Learner], schedule: Tensor, sample: list[dict[str, int]]) -> None:
        super().__init__(learners, schedule)
        self.capacity = {level: int(max(sizes[level] for sizes in sample) * 1.06) // 8 * 8 + 8 for level in sample[0]}
        self.capacity["molecule"] = sample[0]["molecule"] + 1
        self.streams = [torch.cuda.Stream() for _ in learners]
        self.graphs = [torch.cuda.CUDAGraph() for _ in learners]
        self.batch: Batch = {}
        self.steps = 0

    def prepare(self, features: Features) -> Batch | None:
        """None for the rare batch that outgrows the graph's arrays. Its molecules come again next epoch."""
        if padded := pad(features, self.capacity):
            return {name: torch.from_numpy(array).pin_memory() for name, array in padded.items()}
        return None

    def step(self, batch: Batch) -> None:
        main = torch.cuda.current_stream()
        self.batch = self.batch or {name: value.to(self.schedule.device) for name, value in batch.items()}
        # One call, since each waits for the threads that make batches to let go of the interpreter.
        torch._foreach_copy_(list(self.batch.values()), list(batch.values()), non_blocking=True)
        for learner, stream, graph in zip(self.learners, self.streams, self.graphs, strict=True):
            stream.wait_stream(main)
            if self.steps == _EAGER_STEPS:
                learner.forget_gradients()
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    learner.step(self.batch, self.schedule)
            with torch.cuda.stream(stream):
                if self.steps < _EAGER_STEPS:
                    learner.step(self.batch, self.schedule)
                else:
                    graph.replay()
        for stream in self.streams:
            main.wait_stream(stream)
        self.steps += 1


def _save(learners: list[Learner], step: int, checkpoint: Path) -> None:
    if not all(learner.loss.isfinite() for learner in learners):
        raise ScreeningError("Training diverged: lower `rate` in the recipe, and train into a new folder.")
    state = {f"{n}/{name}": value for n, one in enumerate(learners) for name, value in one.state().items()}
    partial = checkpoint.with_suffix(".partial")
    save_file(state | {"step": torch.tensor(step)}, partial)
    partial.replace(checkpoint)


def _restore(learners: list[Learner], checkpoint: Path) -> int:
    """The steps that were done."""
    if not checkpoint.exists():
        return 0
    try:
        saved = load_file(checkpoint)
        for n, learner in enumerate(learners):
            own = f"{n}/"
            learner.restore({name.removeprefix(own): value for name, value in saved.items() if name.startswith(own)})
        return int(saved["step"])
    except (SafetensorError, KeyError) as error:
        raise ScreeningError(f"{checkpoint} is damaged: remove it to train that stage afresh.") from error
