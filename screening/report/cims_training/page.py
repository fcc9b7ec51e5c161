"""The report's page, beside its figures and tables."""

from pathlib import Path

import pandas as pd

from screening.api.training.cims import REPORT
from screening.chem.descriptors.maccs_names import LEGEND
from screening.cims.models import MODELS
from screening.cims.trained.manifest import Manifest
from screening.cims.trained.reagents import ELECTROSPRAY
from screening.cims.trained.targets import DETECTION, SIGNAL
from screening.formats.output import output
from screening.report import style
from screening.report.cims_training import data, insight, performance
from screening.report.cims_training.tables import TITLES, Tables, feature_table, score_table, titled
from screening.report.html import render

_FIGURES = {
    "roc": performance.roc,
    "learning_detection": performance.detection_curves,
    "learning_signal": performance.signal_curves,
    "composition": data.composition,
    "signals": data.signal_spread,
    "tsne": data.tsne,
    "importances": insight.leading_features,
    "correlations": insight.correlations,
}


def write_report(model: str | Path) -> Path:
    """Draw the figures from the tables in a trained model's folder, and return the page that shows them all."""
    model = Path(model).expanduser().absolute()
    manifest, folder = Manifest.model_validate(MODELS.manifest(MODELS.folder(model))), model / REPORT
    tables, widths = Tables.read(folder), {}
    for name, draw in _FIGURES.items():
        if (drawn := draw(tables)) is not None:
            style.save(drawn, folder / f"{name}.png", overwrite=True)
            widths[name] = round(drawn.get_figwidth() * 96)
    importances = tables.importances.groupby(["descriptor", "reagent"], sort=False)
    view = {
        "template": "cims_training.html",
        "title": "CIMS training report",
        "sprayed": [entry.name for entry in manifest.reagents if ELECTROSPRAY in entry.basis],
        "stored": _stored(manifest),
        "scores": {TITLES[target]: score_table(tables.summary, target) for target in tables.summary["target"].unique()},
        "features": {f"{kind}, {tables.titles[name]}": feature_table(rows) for (kind, name), rows in importances},
        "legend": LEGEND,
        "widths": widths,
        "files": tables._fields,
        "left_out": len(tables.left_out),
    }
    with output(folder / "index.html", overwrite=True) as stream:
        stream.write(render("report.html", view=view, pictures_beside=True).encode())
    return folder / "index.html"


def _stored(manifest: Manifest) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "reagent": titled(entry.name, entry.basis),
            "ion": entry.ion or "unknown",
            **{
                target: f"{part.descriptor}, {part.compounds:,} compounds" if part else "too few compounds"
                for target, part in ((DETECTION, entry.detection), (SIGNAL, entry.signal))
            },
            "90% interval, log10": f"± {entry.signal.reach:.2f}" if entry.signal else "",
        }
        for entry in manifest.reagents
    )
