import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import DEMO

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public reference data."""
    folder = os.environ.get("SCREENING_DATA")
    if not folder:
        pytest.skip("SCREENING_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def scheduler():
    """The address of a real two-process cluster, shared because starting one takes seconds."""
    from screening.pipeline.cluster import connect

    with connect(None, 2, []) as client:
        yield client.scheduler.address


@pytest.fixture(scope="session")
def demo_lake(scheduler, tmp_path_factory):
    """The demo list in two partitions, with spectra by the paper's model. Copy it before changing it."""
    import screening

    out = tmp_path_factory.mktemp("demo") / "lake"
    return screening.run(
        DEMO, out, stages="ei", ei_model="paper", scheduler=scheduler, partition_size=16, progress=False
    )


@pytest.fixture(autouse=True)
def _hearing(caplog):
    """A local cluster silences every handler of Dask's logger, and pytest's own is among them."""
    caplog.handler.setLevel(0)
