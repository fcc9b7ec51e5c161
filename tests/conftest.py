import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public reference data."""
    folder = os.environ.get("SCREENING_DATA")
    if not folder:
        pytest.skip("SCREENING_DATA is not set")
    return Path(folder).resolve()
