"""The paper's tables, as CSV and as LaTeX for the booktabs package."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipeline.analysis.transfer import class_mean
from pipeline.corpus.splits import SPLITS
from pipeline.corpus.taxonomy import NAMES, SHAPENET13
from pipeline.experiments.figures import Figure
from pipeline.report.latex import Markup, write_table
from pipeline.report.page import write_numbers
from pipeline.report.results import Results

PUBLISHED_TRANSFER = {
    "Silhouette": (0.075, -0.003, 0.836),
    "VC shape": (0.076, -0.123, 0.105),
    "Depth": (0.084, -0.136, 0.094),
    "OC shape": (0.105, -0.220, 0.090),
}
"""Shift, BWT and FWT in the paper's Table 2."""
PUBLISHED_PROBES = {"shape": 0.65, "random": 0.16, "imagenet": 0.42}
"""Section 4.3."""
PROBE_LABELS = {"shape": "Shape", "random": "Random", "imagenet": "ImageNet"}


def object_counts(figure: Figure, results: Results, stem: Path) -> None:
    store, corpus = results.objects(["sdf"]), results.corpus
    synsets = {name: synset for synset, name in NAMES.items()}
    rows: list[Sequence[object]] = []
    totals = np.zeros(len(SPLITS) + 1, dtype=int)
    for name, objects in corpus.by_class.items():
        counts = [len(store.items(name, split)) for split in SPLITS]
        totals += [*counts, sum(counts)]
        role = "core" if name in corpus.core else "other" if name in corpus.classes else "too small"
        in_shapenet = any(synsets.get(name) in Path(found.path).parts for found in objects[:9])
        synset, published = (synsets[name], SHAPENET13.get(name, "")) if in_shapenet else ("", "")
        rows.append((name, synset, role, *counts, sum(counts), published))
    rows.append(("Total", "", "", *totals.tolist(), ""))
    headings = "Class", "Synset", "Group", "Train", "Val", "Test", "Total", "Total (published)"
    _write(figure, results, stem, headings, rows, text_columns=3)


def shift_and_transfer(figure: Figure, results: Results, stem: Path) -> None:
    rows = []
    for panel, analysis in zip(figure.panels, figure.analyses, strict=True):
        (curve,) = panel.curves
        seeds = results.seeds(curve.run, panel.metric)
        shift = np.mean([seed["shift"] for seed in results.analysis(analysis)])
        changes = [(m.backward_transfer(), m.forward_transfer()) for m in seeds]
        transfer = np.mean([list(map(class_mean, pair)) for pair in changes], axis=0)
        rows.append((curve.label, shift, *transfer, *PUBLISHED_TRANSFER[curve.label]))
    measures = "Shift", "BWT", "FWT"
    headings = "Task", *measures, *(f"{measure} (published)" for measure in measures)
    _write(figure, results, stem, headings, rows)


def linear_probes(figure: Figure, results: Results, stem: Path) -> None:
    seeds = results.analysis(figure.analyses[0])
    rows = [
        (PROBE_LABELS[name], np.mean([seed.get(name, math.nan) for seed in seeds]), published)
        for name, published in PUBLISHED_PROBES.items()
    ]
    _write(figure, results, stem, ("Features", "Accuracy", "Accuracy (published)"), rows)


def _write(
    figure: Figure,
    results: Results,
    stem: Path,
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    text_columns: int = 1,
) -> None:
    names = (heading.lower().replace(" (", "_").removesuffix(")") for heading in headings)
    write_numbers(stem, " ".join(names), rows)
    alignment = "l" * text_columns + "r" * (len(headings) - text_columns)
    caption = f"{figure.title}. {results.provenance(figure)}"
    stacked = [Markup(rf"\shortstack{{{h}}}".replace(" (", r"\\(")) for h in headings]
    write_table(stem.with_suffix(".tex"), caption, alignment, [[stacked], rows])
