"""The report's page, beside its figures and tables."""

from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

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

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>CIMS training report</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0; display: block; overflow-x: auto }
th, td { padding: .2rem .8rem .2rem 0; text-align: left; white-space: nowrap; border-bottom: 1px solid #e1e5ea }
figure { margin: 1.5rem 0 } img { max-width: 100% } figcaption { color: #52606d }
</style><h1>CIMS training report</h1>"""
_SCORES = (
    "Mean ± standard deviation on the test parts of molecule-wise 80/20 splits. The column “cross-validated” is the "
    "AUC or MAE within the training parts, which makes every choice. The line “chosen” takes from each split the "
    "descriptor chosen there, and is the one to quote. “Average” is the mean of the best pair of descriptors' models."
)


def write_report(model: str | Path) -> Path:
    """Draw the figures from the tables in a trained model's folder, and return the page that shows them all."""
    model = Path(model).expanduser().absolute()
    manifest, folder = Manifest.model_validate(MODELS.manifest(MODELS.folder(model))), model / REPORT
    text = "\n".join([_HEAD, *_sections(manifest, Tables.read(folder), folder)])
    with output(folder / "index.html", overwrite=True) as stream:
        stream.write(text.encode())
    return folder / "index.html"


def _sections(manifest: Manifest, tables: Tables, folder: Path) -> Iterator[str]:
    def figure(name: str, draw: Callable[[Tables], Figure | None], caption: str) -> str:
        if (drawn := draw(tables)) is None:
            return ""
        style.save(drawn, folder / f"{name}.png", overwrite=True)
        image = f'<img src="{name}.png" alt="{name}" width="{drawn.get_figwidth() * 96:.0f}">'
        return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"

    if sprayed := [entry.name for entry in manifest.reagents if ELECTROSPRAY in entry.basis]:
        yield f"<p><strong>Electrospray data, not CIMS: {escape(', '.join(sprayed))}.</strong></p>"
    yield "<h2>The stored model</h2><p>Fitted on all compounds, with the settings in manifest.json.</p>"
    yield _table(_stored(manifest))
    yield f"<h2>Scores</h2><p>{_SCORES}</p>"
    for target in tables.summary["target"].unique():
        yield f"<h3>{TITLES[target]}</h3>" + _table(score_table(tables.summary, target))
    yield figure("roc", performance.roc, "ROC curves on the test parts. Bands are one standard deviation.")
    yield figure("learning_detection", performance.detection_curves, "Learning curves of detection.")
    yield figure("learning_signal", performance.signal_curves, "Learning curves of the signal.")
    yield "<h2>The measurements</h2>"
    yield figure("composition", data.composition, "Sizes, elements and detection.")
    yield figure("signals", data.signal_spread, "Log signals, and pairs of reagents on the compounds that both detect.")
    yield figure("tsne", data.tsne, "t-SNE of the log signals of the compounds that every reagent measured.")
    if len(tables.importances):
        yield f"<h2>What detection depends on</h2><p>In the names of MACCS keys, {LEGEND}</p>"
    yield figure("importances", insight.leading_features, "The forests' leading features, averaged over the splits.")
    yield figure("correlations", insight.correlations, "Correlation of the importances between reagents.")
    for (descriptor, reagent), rows in tables.importances.groupby(["descriptor", "reagent"], sort=False):
        yield f"<h3>{escape(f'{descriptor}, {tables.titles[reagent]}')}</h3>" + _table(feature_table(rows))
    links = ", ".join(f'<a href="{name}.csv">{name}.csv</a>' for name in tables._fields)
    yield f"<h2>Tables</h2><p>{links}. Compounds left out: {len(tables.left_out):,}.</p>"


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


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0, justify="left", escape=True)
