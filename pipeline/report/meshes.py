"""Reconstructions beside their input and their truth (Figs. 2 and 9)."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb

from pipeline.corpus.views import scored_view
from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.report.page import COLOURS, page, write_numbers
from pipeline.report.results import Results
from pipeline.store.objects import Item, ObjectStore

PIXELS = 512
LIGHT = np.array([-0.45, 0.6, 0.66])


class Cell(NamedTuple):
    picture: np.ndarray
    caption: str = ""

    def draw(self, axes: Any, limit: float) -> None:
        """Cropped to `limit`, with the picture's edge at 1."""
        axes.imshow(self.picture, extent=(-1, 1, -1, 1))
        axes.set(xlim=(-limit, limit), ylim=(-limit, limit))
        axes.set_xlabel(self.caption, fontsize=7.5, labelpad=0)


def gallery(figure: Figure, results: Results, stem: Path, rows: slice) -> None:
    """`rows` picks from a fixed order of the showcase objects, so none is chosen for its looks."""
    seen_run, unseen_run = (panel.curves[0].run for panel in figure.panels)
    matrix, other = (results.seeds(p.curves[0].run, p.metric)[0] for p in figure.panels)
    taught, last = matrix.exposures, len(other.exposures)
    earlier = list(enumerate(taught[:-1] or taught, 1))
    # One class of each exposure in turn, so that the rows span the run.
    in_turn = zip_longest(*([(name, n) for name in classes] for n, classes in earlier))
    seen = {name: (n, len(taught)) for pairs in in_turn for name, n in filter(None, pairs)}
    moments = sorted({1, (last + 1) // 2, last})
    unseen = dict.fromkeys(results.corpus.held_out, moments)

    numbers: list[tuple[object, ...]] = []
    halves = [
        _half(results, run, exposures, rows, numbers)
        for run, exposures in ((seen_run, seen), (unseen_run, unseen))
    ]
    headings = [["When taught", "At the end"], [f"Exposure {n}" for n in moments]]
    titles = "(a) Seen classes", "(b) Classes that are never taught"
    height = max(map(len, halves))
    widths = [len(names) + 2 for names in headings]
    shown = f"SDFNet VC from 2.5D, first seed; numbers are {matrix.metric.label}."
    provenance = f"{results.provenance(figure)} {shown}"
    with page(
        stem, figure.title, provenance, 1.1 * sum(widths) + 0.6, 1.25 * height + 1.1
    ) as sheet:
        parts: Any = sheet.subfigures(1, 2, width_ratios=widths, wspace=0.04)
        for part, title, names, half in zip(parts, titles, headings, halves, strict=True):
            part.suptitle(title, fontsize=9.5)
            _draw(part.subplots(height, len(names) + 2, squeeze=False), names, half)
    write_numbers(stem, f"run class id exposure {matrix.metric.name}", numbers)


def _half(
    results: Results,
    run: Run,
    exposures: dict[str, Any],
    rows: slice,
    numbers: list[tuple[object, ...]],
) -> dict[str, list[Cell]]:
    """The cells of each class that is shown; their scores are added to `numbers`."""
    settings, half = results.settings, {}
    items = {i.class_name: i for i in results.showcase(run, 0)}
    names = [name for name in exposures if name in items]
    count = rows.stop - rows.start
    for name in names[rows] if len(names) >= rows.stop else names[-count:]:
        item = items[name]
        view = scored_view(*item, settings.views.count)
        cells = [Cell(normals_picture(results.objects(["sketch"]), item, view))]
        for exposure in exposures[name]:
            (vertices, faces), score = results.showcase(run, exposure)[item]
            caption = f"{score:.2f}" if len(faces) else "empty"
            cells.append(Cell(shaded(vertices, faces, COLOURS[5]), caption))
            numbers.append((run.name, *item, exposure, score))
        half[name] = [*cells, Cell(shaded(*results.truth(run, item), "#C8C8C8"))]
    return half


def normals_picture(store: ObjectStore, item: Item, view: int) -> np.ndarray:
    normals = store.read("sketch", item, "normals", view).astype(np.float32)
    return np.where(normals.any(-1, keepdims=True), (normals + 1) / 2, 1).clip(0, 1)


def shaded(vertices: np.ndarray, faces: np.ndarray, colour: str) -> np.ndarray:
    """A matte picture of a mesh on white, through the dataset's camera."""
    from trimesh import Trimesh

    from pipeline.render.sketch import render_sketches

    if not len(faces):
        return np.ones((PIXELS, PIXELS, 3))
    sketch = render_sketches(Trimesh(vertices, faces, process=False), np.eye(3)[None], PIXELS)
    brightness = 0.35 + 0.75 * (sketch["normals"][0] @ LIGHT).clip(0)
    lit = (brightness[..., None] * to_rgb(colour)).clip(0, 1)
    return np.where(sketch["silhouette"][0, ..., None], lit, 1)


def _draw(grid: np.ndarray, headings: Sequence[str], half: dict[str, list[Cell]]) -> None:
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for axes, heading in zip(grid[0], ["Input", *headings, "Truth"], strict=True):
        axes.set_title(heading, fontsize=8.5)
    for row, (name, cells) in zip(grid, half.items(), strict=False):
        row[0].set_ylabel(name)
        limit = 1.05 * max(reach(cell.picture) for cell in cells)
        for axes, cell in zip(row, cells, strict=True):
            cell.draw(axes, limit)


def reach(picture: np.ndarray) -> float:
    """How far from the centre anything but white lies, with the picture's edge at 1."""
    pixels = np.argwhere(picture.min(-1) < 1) + 0.5
    return float(np.abs(2 * pixels / len(picture) - 1).max(initial=0.1))
