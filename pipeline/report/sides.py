"""Reconstructions from a side that their input does not show."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.corpus.views import scored_view
from pipeline.experiments.figures import Figure
from pipeline.report.meshes import Cell, normals_picture, reach, shaded
from pipeline.report.page import page, write_numbers
from pipeline.report.results import Results
from pipeline.store.scores import MeshArrays

COLUMNS, MOST = 8, 24
PALE = "#6FB7E9", "#F2B27A"
"""The curves' first colours, made pale enough to show shading."""
QUARTER_TURN = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])
"""About the vertical. The side that the camera saw then faces right, and the hidden side left."""


def from_the_side(figure: Figure, results: Results, stem: Path) -> None:
    """The first test object of each class, or of classes at even steps through the alphabet."""
    (panel,) = figure.panels
    first = panel.curves[0].run
    matrix = results.seeds(first, panel.metric)[0]
    finals = [results.showcase(curve.run, len(matrix.exposures)) for curve in panel.curves]
    items = sorted(finals[0])
    count = min(len(items), MOST)
    items = [items[number * len(items) // count] for number in range(count)]

    sketches, columns, numbers = results.objects(["sketch"]), [], []
    for item in items:
        view = scored_view(*item, results.settings.views.count)
        cells = [Cell(normals_picture(sketches, item, view))]
        for curve, final, colour in zip(panel.curves, finals, PALE, strict=False):
            mesh, score = final[item]
            cells.append(Cell(_turned(mesh, colour), f"{score:.2f}" if len(mesh[1]) else "empty"))
            numbers.append((curve.run.name, *item, score))
        columns.append([*cells, Cell(_turned(results.truth(first, item), "#C8C8C8"))])

    labels = ["Input", *(curve.label for curve in panel.curves), "Truth"]
    across = min(count, COLUMNS)
    bands = -(-count // across)
    shown = (
        "After the last exposure of the first seed, turned so that the input's camera stands on "
        f"the right. Numbers are {matrix.metric.label}."
    )
    size = 1.15 * max(across, 5) + 0.5, 1.15 * len(labels) * bands + 0.9
    with page(stem, figure.title, f"{results.provenance(figure)} {shown}", *size) as sheet:
        grid: Any = sheet.subplots(len(labels) * bands, across, squeeze=False)
        for axes in grid.flat:
            axes.set(xticks=[], yticks=[], frame_on=False)
        for number, (item, cells) in enumerate(zip(items, columns, strict=True)):
            band, place = divmod(number, across)
            column = grid[band * len(labels) : (band + 1) * len(labels), place]
            column[0].set_title(item.class_name, fontsize=8.5)
            limit = 1.05 * max(reach(cell.picture) for cell in cells)
            for axes, cell, label in zip(column, cells, labels, strict=True):
                cell.draw(axes, limit)
                axes.set_ylabel("" if place else label)
    write_numbers(stem, f"run class id {matrix.metric.name}", numbers)


def _turned(mesh: MeshArrays, colour: str) -> np.ndarray:
    vertices, faces = mesh
    return shaded(vertices @ QUARTER_TURN.T, faces, colour)
