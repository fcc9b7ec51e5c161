"""Score a CIMS model against measurements."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from screening.api.models import file_list
from screening.cims.models import MODELS
from screening.errors import ScreeningError

if TYPE_CHECKING:
    import pandas as pd

    from screening.api.training.cims import Names


def evaluate(
    data: Any, *, model: str | Path = "default", signals: "Names" = (), structure_column: str | None = None
) -> "pd.DataFrame":
    """One line for each quantity and group of molecules.

    For a trained model, `data` are tables of signals, as `train` takes them. For a thermochemical one they are files:
    tables with a column such as `proton_affinity_kj_mol`, the PTR library, or the compound list that its held-out
    molecules came from, which are scored against DFT.
    """
    folder = MODELS.folder(model)
    MODELS.files(folder)
    if MODELS.manifest(folder)["kind"] == "trained":
        from screening.api.evaluation.cims_trained import evaluate_trained

        return evaluate_trained(folder, data, signals, structure_column)
    if signals or structure_column:
        raise ScreeningError(f"The model {model} is thermochemical, and takes no column names: remove them.")
    from screening.cims.thermochemical.evaluation import evaluate_thermochemical

    return evaluate_thermochemical(folder, file_list(data))
