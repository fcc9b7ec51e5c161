"""Decide where the networks run, and say so."""

import logging

from distributed import Client

from screening.errors import ScreeningError
from screening.pipeline import gpu
from screening.pipeline.cluster import connect
from screening.pipeline.job import Job
from screening.pipeline.stages.ei import PredictSpectra
from screening.pipeline.tasks import Work
from screening.pipeline.workers import gpu_workers

log = logging.getLogger("screening")


def require_cuda(job: Job) -> None:
    """Fail before any input is read."""
    if job.scheduler is None:
        if not PredictSpectra.cuda_is_available():
            raise ScreeningError("Torch finds no CUDA GPU here: leave --device out, or install torch for CUDA.")
        return
    with connect(job.scheduler, None, []) as client:
        if not (gpus := gpu_workers(client)):
            raise ScreeningError(
                "No worker has a GPU: start one with `dask worker --resources GPU=1`, or leave --device out."
            )
        for worker in _without_cuda(client, gpus):
            raise ScreeningError(f"Torch finds no CUDA GPU on worker {worker}: install torch for CUDA there.")


def wants_gpus(client: Client, job: Job, work: Work) -> bool:
    """Whether the run gives its network to GPU workers, if there are any now or later."""
    stage = work.stages.get(gpu.STAGE)
    if job.device == "cpu" or not isinstance(stage, PredictSpectra) or not stage.has_network():
        return False
    if not work.catalog.underived and not any(gpu.STAGE in stages for stages in work.catalog.missing.values()):
        return True  # They have nothing to run, and are still spared the other stages.
    if gpus := gpu_workers(client):
        log.info("The spectrum network runs on %d GPU worker%s.", len(gpus), "s" * (len(gpus) > 1))
    else:
        log.info("No GPU worker, so the spectrum network runs on CPUs.")
    for worker in _without_cuda(client, gpus):
        log.warning("Torch finds no CUDA GPU on worker %s, which will use its CPU instead.", worker)
    return True


def _without_cuda(client: Client, workers: list[str]) -> list[str]:
    asked = [client.submit(gpu.has_cuda, workers=each, allow_other_workers=True, pure=False) for each in workers]
    return [worker for worker, answer in zip(workers, client.gather(asked), strict=True) if not answer]
