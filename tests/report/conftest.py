import pandas as pd
import pytest

import screening
from tests.support import DEMO


@pytest.fixture(scope="session")
def markup():
    """A name that would act if it were ever read as HTML, a template, TeX or a spreadsheet's formula."""
    return "=<img src=x onerror=\"document.title='ran'\"><b id=ours>{{7*7}}</b> $\\bad{$"


@pytest.fixture(scope="session")
def full_lake(markup, scheduler, tmp_path_factory):
    """The demo list and more, with all three stages, in several partitions."""
    more = [(markup, markup, "CC(=O)C1CC(CC(=O)O)C1(C)C", markup), (markup, None, f"C({markup}", None)]
    more += [(f"alkane {size}", None, "C" * size, "fuel") for size in range(2, 32)]
    compounds = pd.read_csv(DEMO)
    compounds = pd.concat([compounds, pd.DataFrame(more, columns=compounds.columns)]).assign(**{markup: "1"})
    out, stages = tmp_path_factory.mktemp("full") / "lake", "ei,cims,cross-sections"
    return screening.run(compounds, out, stages=stages, scheduler=scheduler, partition_size=32, progress=False)
