"""The two figures that look into classifiers (supplements D and G)."""

from pathlib import Path

import numpy as np

from pipeline.analysis.transfer import class_mean
from pipeline.experiments.figures import Figure
from pipeline.experiments.metrics import METRICS
from pipeline.report import curves
from pipeline.report.page import COLOURS, over_seeds, page, write_numbers
from pipeline.report.results import Results

DRIFT = {
    "cka": ("Similarity to the batch model", "RBF CKA"),
    "visual_features": ("Visual-feature probe", "Accuracy"),
    "refitted_head": ("Head refitted on all classes", "Accuracy"),
}


def exemplar_shift(figure: Figure, results: Results, stem: Path) -> None:
    sizes = [analysis.run.exemplars_per_class for analysis in figure.analyses]
    shifts = [[seed["shift"] for seed in results.analysis(a)] for a in figure.analyses]
    transfers = [
        [class_mean(m.backward_transfer()) for m in results.seeds(analysis.run, "accuracy")]
        for analysis in figure.analyses
    ]
    series = {"Output distribution shift": shifts, "Backward transfer": transfers}
    columns = []
    with page(stem, figure.title, results.provenance(figure), 7.2, 3.3) as sheet:
        for axes, colour, label in zip(sheet.subplots(1, 2), COLOURS, series, strict=False):
            mean, spread = np.transpose([over_seeds(seeds) for seeds in series[label]])
            axes.errorbar(sizes, mean, np.nan_to_num(spread), color=colour, marker="o")
            axes.set(xlabel="Exemplars per class", ylabel=label, xticks=sizes)
            columns += [mean, spread]
    header = "exemplars_per_class shift shift_std bwt bwt_std"
    write_numbers(stem, header, zip(sizes, *columns, strict=True))


def feature_drift(figure: Figure, results: Results, stem: Path) -> None:
    (panel,) = figure.panels
    measured = [results.analysis(analysis) for analysis in figure.analyses]
    last = len(measured[0][0]["cka"]) - 1
    encoder = figure.analyses[0].run.encoder
    start = "ImageNet features" if encoder and encoder.weights else "Untrained features"
    rows: list[curves.Row] = []
    present = np.mean([seed["present"] for seed in measured[0]])
    provenance = f"{results.provenance(figure)} {present:.0%} of the visual features are present."
    with page(stem, figure.title, provenance, 9, 6.4) as sheet:
        *probes, accuracy = sheet.subplots(2, 2).flat
        for axes, (metric, (title, quantity)) in zip(probes, DRIFT.items(), strict=True):
            for style, (curve, seeds) in enumerate(zip(panel.curves, measured, strict=True)):
                mean, spread = over_seeds([seed[metric] for seed in seeds])
                names = title, curve.label, curve.run.name, metric, "all"
                is_batch = curve.run.schedule.kind == "batch"
                places = enumerate((0, last) if is_batch else range(len(mean)))
                rows += [(*names, at, mean[n], spread[n], np.nan) for n, at in places]
                if is_batch:
                    curves.draw_batch(axes, last, mean[1], spread[1], curve.label, -1)
                    axes.plot([1, last], [mean[0]] * 2, ":", color="black", label=start)
                else:
                    curves.draw_curve(axes, np.r_[np.nan, mean[1:]], spread, curve.label, style)
            curves.label_axes(axes, title, quantity)
            curves.fit_range(axes, METRICS["accuracy"])
        rows += curves.draw_panel(accuracy, panel, results)
        accuracy.set_title("The classifier's own output")
        curves.fit_range(accuracy, METRICS["accuracy"])
        sheet.legend(*probes[0].get_legend_handles_labels(), loc="outside right center")
    write_numbers(stem, curves.COLUMNS, rows)
