import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from screening import ScreeningError, object_storage
from screening.errors import EXTRAS
from tests.support import ROOT


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_remedy_names_the_extras_packages(extra):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"][extra]
    assert EXTRAS[extra].split() == [Requirement(each).name for each in listed]


def test_s3_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(ScreeningError, match=r"s3:// needs the extra s3: pip install s3fs$"):
        object_storage.filesystem.__wrapped__()
