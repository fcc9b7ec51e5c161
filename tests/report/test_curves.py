from screening.api.predict import predictions
from screening.pipeline.job import make_job
from screening.report.curves import draw_curves
from screening.report.style import as_svg, figure


def test_the_legend_says_what_is_estimated_and_what_is_missing():
    species = [{"smiles": "O", "spectrum": {18: 100, 17: 24}}]
    (results,) = predictions(["N", "O", "[GeH4]"], make_job(stages="cross-sections", species=species))
    drawn = figure(7, 8)
    panels = drawn.subplots(3)
    for row, axes in enumerate(panels):
        draw_curves(axes, results, row)
    ammonia, water, germane = (axes.get_legend_handles_labels()[1] for axes in panels)
    assert {"total", "NH₃⁺", "NH₂⁺", "H⁺ (estimated)"} <= set(ammonia)
    assert (water, germane) == (["total", "H₂O⁺", "OH⁺", "H⁺ missing"], ["total"])
    assert "Cross section" in as_svg(drawn)
