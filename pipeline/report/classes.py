"""Single classes before and after they are taught (Fig. 4)."""

from pathlib import Path

import numpy as np

from pipeline.experiments.figures import Figure
from pipeline.report.curves import Row, draw_curve, fit_range, label_axes
from pipeline.report.page import COLOURS, page, spaced, write_numbers
from pipeline.report.results import Results


def class_curves(figure: Figure, results: Results, stem: Path) -> None:
    """Three classes of the first seed, taught early, midway and late."""
    (panel,) = figure.panels
    matrix = results.seeds(panel.curves[0].run, panel.metric)[0]
    first = matrix.first.astype(int)
    candidates = np.unique(first[first > 1] if first.max() > 3 else first)
    chosen = candidates[spaced(len(candidates), 3)]
    mean, rows = matrix.curve("all"), list[Row]()
    provenance = f"{results.provenance(figure)} The first seed is shown."
    with page(stem, figure.title, provenance, 7.2, 3.7) as sheet:
        axes = sheet.subplots()
        for style, taught in enumerate(chosen):
            row = matrix.values.iloc[np.argmax(first == taught)]
            name, scores = row.name, row.to_numpy()
            draw_curve(axes, scores, np.zeros_like(scores), f"Class: {name}", style)
            axes.plot(taught, scores[taught], "o", ms=11, mfc="none", color=COLOURS[style])
            rows += [(name, taught, n, value) for n, value in enumerate(scores)]
        axes.plot([], [], "o", ms=9, mfc="none", color="black", label="When it is taught")
        axes.plot(mean, ":", color="black", label="Mean of all classes")
        rows += [("all classes", "", n, value) for n, value in enumerate(mean)]
        label_axes(axes, panel.curves[0].label, matrix.metric.label)
        fit_range(axes, matrix.metric)
        axes.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))
    write_numbers(stem, f"class taught exposure {panel.metric}", rows)
