import logging
import os
import shutil
import uuid

import pytest

import screening
from tests.faults.processes import CHEAP, Cluster
from tests.seaweed import BUCKET, serving
from tests.support import assert_same_content, compound_list

# Dask turns this off if it is imported before pytest listens, and joining a cluster would then silence caplog.
logging.getLogger("distributed").propagate = True


@pytest.fixture(scope="session")
def compounds(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "compounds.smi"
    path.write_text("\n".join(compound_list(800)))
    return path


@pytest.fixture(scope="session")
def unbroken(compounds, scheduler):
    return screening.run(compounds, compounds.parent / "lake", scheduler=scheduler, **CHEAP | {"partition_size": 800})


@pytest.fixture(scope="package")
def seaweed(tmp_path_factory):
    if not shutil.which("weed"):
        yield None
        return
    with serving(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def s3(seaweed):
    """The S3 server, whose client this process is."""
    if seaweed is None:
        pytest.skip("SeaweedFS's weed is not on the PATH")
    with seaweed.used():
        seaweed.start()
        yield seaweed


@pytest.fixture
def prefix(s3):
    """An unused place on S3."""
    return f"{BUCKET}/{uuid.uuid4().hex} a+b"


@pytest.fixture(scope="package")
def shared_cluster(seaweed, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), seaweed.environment("worker") if seaweed else os.environ)
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(shared_cluster):
    """A real `dask scheduler` and one real `dask worker`, which a test may harm."""
    shared_cluster.restore()
    with shared_cluster.trusted():
        yield shared_cluster


@pytest.fixture
def finish(compounds, unbroken, scheduler):
    """Run the command again, which must complete the lake as if nothing had happened, and redo nothing."""

    def finish(lake, scheduler=scheduler):
        before = screening.open_lake(lake).catalog
        kept = {
            (stage, each): before.marker(stage, each) for stage in before.stages for each in before.committed[stage]
        }
        after = screening.run(compounds, lake, scheduler=scheduler, stages="ei", progress=False)
        assert {key: after.catalog.marker(*key) for key in kept} == kept
        assert after.verify() == []
        assert_same_content(after, unbroken)

    return finish
