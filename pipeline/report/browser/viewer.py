"""Which of the first seed's meshes the 3D viewer holds. None is chosen for its looks."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from pipeline.analysis.transfer import ScoreMatrix
from pipeline.corpus.views import scored_view
from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.report.browser.dataset import thumbnail
from pipeline.report.browser.parcels import Parcels, data_uri
from pipeline.report.browser.small_meshes import encoded
from pipeline.report.page import spaced
from pipeline.report.results import Results
from pipeline.store.objects import Item

SPREAD, FORGOTTEN, BORROWED = 3, 2, 5
"""A run's classes: from first to last taught, its most forgotten, and those of other runs."""
EXPOSURES = 5
"""Of one class, at most, beside the one that taught it."""
FACES, TRUE_FACES = 4000, 8000


class Showcases:
    """Packs each run's meshes, and once for all runs, the truths and inputs that go with them."""

    def __init__(self, figures: Sequence[Figure], results: Results, parcels: Parcels) -> None:
        self.figures, self.results, self.parcels = figures, results, parcels
        self.matrix = cache(lambda run: results.seeds(run, results.settings.scoring.headline)[0])
        self.own_classes = cache(lambda run: own_classes(self.matrix(run)))

    def has_meshes(self, run: Run) -> bool:
        return not self.results.context(run, "ceiling").empty

    def pack(self, run: Run) -> str | None:
        if not self.has_meshes(run):
            return None
        matrix, objects = self.matrix(run), dict[Item, dict[str, Any]]()
        kept, forgotten = self._kept(run), most_forgotten(matrix)
        for exposure in sorted(set().union(*kept.values())):
            for item, (mesh, score) in self.results.showcase(run, exposure).items():
                if exposure in kept.get(item.class_name, ()):
                    frame = {"exposure": exposure, "score": score, "mesh": encoded(mesh, FACES)}
                    objects.setdefault(item, {"frames": []})["frames"].append(frame)
        order = [*kept]
        listed = [
            objects[item]
            | {
                "name": f"{item.class_name}, {item.id}",
                "taught": matrix.taught.get(item.class_name),
                "forgotten": item.class_name in forgotten,
                "truth": self._truth(run, item),
                "input": self._input(run, item),
            }
            for item in sorted(objects, key=lambda item: order.index(item.class_name))
        ]
        return self.parcels.add(f"meshes {run.name}", listed)

    def _kept(self, run: Run) -> dict[str, set[int]]:
        """The exposures of each class.

        A run also holds some of the classes of those beside it in a figure, for comparison.
        """
        matrix = self.matrix(run)
        scored, own = matrix.values.iloc[:, 1:].notna(), self.own_classes(run)
        beside = [other for f in self.figures if run in f.runs for other in f.runs]
        theirs = (name for r in filter(self.has_meshes, beside) for name in self.own_classes(r))
        borrowed = dict.fromkeys(
            name for name in theirs if name in scored.index and name not in own
        )
        kept = {}
        for name in [*own, *list(borrowed)[:BORROWED]]:
            known = scored.columns[scored.loc[name]]
            chosen = known[spaced(len(known), EXPOSURES)] if name in own else known[-1:]
            kept[name] = {*chosen, *known[known == matrix.taught.get(name)]}
        return kept

    def _truth(self, run: Run, item: Item) -> str:
        if (key := f"truth {run.frame} {item.class_name}, {item.id}") not in self.parcels:
            mesh = encoded(self.results.truth(run, item), TRUE_FACES)
            self.parcels.add(key, {"frame": run.frame.upper(), "mesh": mesh})
        return key

    def _input(self, run: Run, item: Item) -> str | None:
        """A picture of it. A point cloud has none."""
        if not (stage := {"2.5d": "sketch", "rgb": "rgb"}.get(run.input)):
            return None
        if (key := f"input {stage} {item.class_name}, {item.id}") not in self.parcels:
            view = scored_view(*item, self.results.settings.views.count)
            picture = thumbnail(self.results.objects([stage]), item, view, 192)
            self.parcels.add(key, {"stage": stage, "picture": data_uri(picture)})
        return key


def own_classes(matrix: ScoreMatrix) -> list[str]:
    """Held-out classes count as taught last."""
    order = sorted(matrix.values.index, key=lambda name: matrix.taught.get(name, math.inf))
    return [order[place] for place in spaced(len(order), SPREAD)] + most_forgotten(matrix)


def most_forgotten(matrix: ScoreMatrix) -> list[str]:
    changes = matrix.backward_transfer()
    return changes[changes < 0].nsmallest(FORGOTTEN).index.tolist()
