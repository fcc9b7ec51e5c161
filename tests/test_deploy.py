"""The files of deploy/ leave room for a molecule's memory limit, and for the worker that holds it."""

import runpy

import pytest
import yaml
from dask.utils import parse_bytes

from screening.pipeline.job import Job
from tests.support import ROOT

_, AB_INITIO = Job().limits(ab_initio=True)


def test_kubernetes_workers():
    cluster = yaml.safe_load((ROOT / "deploy/kubernetes/cluster.yaml").read_text())
    (worker,) = cluster["spec"]["worker"]["spec"]["containers"]
    assert parse_bytes(worker["resources"]["limits"]["memory"]) >= (AB_INITIO + 1.5) * 1e9


@pytest.mark.parametrize(
    ("settings", "gigabytes"), [("", 10), ('method = "ab-initio"', 38), ('method = "ab-initio"\nmemory-limit = 2', 14)]
)
def test_slurm_jobs(tmp_path, settings, gigabytes):
    pytest.importorskip("dask_jobqueue")
    (tmp_path / "job.toml").write_text(settings)
    assert runpy.run_path(ROOT / "deploy/slurm.py")["gigabytes"](tmp_path / "job.toml", cores=4) == gigabytes
