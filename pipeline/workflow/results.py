"""A study's stored results, as figures and tables ask for them."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np

from pipeline.analysis.transfer import ItemScores, ScoreMatrix
from pipeline.experiments.figures import HEADLINE, Analysis, Figure
from pipeline.experiments.runs import Run
from pipeline.store.analyses import read_analysis
from pipeline.store.objects import Item, ObjectStore
from pipeline.store.scores import MeshArrays, class_means, read_scores, read_showcase
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan


class Results:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        # Panels, claims and the page ask for the same things many times.
        self.matrices, self.context = cache(self._matrices), cache(self._context)

    def class_means(self, run_seed: RunSeed) -> list[tuple[int, str, str, float, int]]:
        """Exposure, class, metric, mean and count."""
        return sorted(
            row for path in run_seed.all_scores for row in class_means(self.plan.root / path)
        )

    def _matrices(self, run_seed: RunSeed) -> dict[str, ScoreMatrix]:
        """By metric."""
        cells = defaultdict(list)
        for exposure, name, metric, value, _ in self.class_means(run_seed):
            cells[metric].append((exposure, name, value))
        return {
            metric: ScoreMatrix.of(cells[metric], run_seed.exposures) for metric in sorted(cells)
        }

    def seeds(self, run: Run, metric: str) -> list[ScoreMatrix]:
        """One matrix for each seed."""
        return [self.matrices(run_seed)[metric] for run_seed in self.plan.run_seeds([run])]

    def item_scores(self, run: Run, metric: str) -> list[ItemScores]:
        """The score of every test item, for each seed."""
        seeds = []
        for run_seed in self.plan.run_seeds([run]):
            exposure_ranges = [read_scores(self.plan.root / path) for path in run_seed.all_scores]
            values = np.array(
                [
                    scores.values[metric]
                    for _, exposure_range in exposure_ranges
                    for scores in exposure_range
                ]
            )
            scores = ItemScores(values, exposure_ranges[0][0], run_seed.exposures)
            are_renders = run.data != "objects" and not run_seed.image_set
            seeds.append(scores.by_object() if are_renders else scores)
        return seeds

    def analysis(self, analysis: Analysis) -> list[Any]:
        """One result for each seed."""
        return [self._read(analysis, seed) for seed in self.plan.seeds]

    def _context(self, run: Run, kind: str) -> dict[Item, dict[str, float]]:
        """The `ceiling` or `retrieval` scores of the objects on which a shape run is scored."""
        parts = [self._read(a, 0) for a in self.plan.context[run] if a.kind == kind]
        known = {Item(*row["item"]): row["scores"] for part in parts for row in part}
        scored, _ = read_scores(self.plan.root / self.plan.run_seed(run, 0).all_scores[0])
        return {item: known[item] for item in scored if item in known}

    def _read(self, analysis: Analysis, seed: int) -> Any:
        return read_analysis(self.plan.root / self.plan.analysis_file(analysis, seed))

    def showcase(self, run: Run, exposure: int) -> dict[Item, tuple[MeshArrays, float]]:
        """The first seed's meshes, each with its FS@1."""
        run_seed = self.plan.run_seed(run, 0)
        last = next(
            last
            for last, exposure_range in run_seed.exposure_ranges.items()
            if exposure in exposure_range
        )
        return read_showcase(self.plan.root / run_seed.scores(last), exposure, HEADLINE)

    def objects(self, stage: str) -> ObjectStore:
        return ObjectStore(self.plan.root, self.plan.datasets.index, [stage])

    def provenance(self, figure: Figure) -> str:
        """The data and preset, and whatever else keeps a figure from passing for the paper's."""
        study, settings = self.plan.study, self.plan.study.settings
        runs = figure.every_run
        sources = [self._source(run) for run in runs] or [study.corpus_title]
        seeds = f"{settings.seeds} seed{'s' * (settings.seeds > 1)}"
        notes = [f"Data: {'; '.join(dict.fromkeys(sources))}. Preset: {settings.preset}."]
        if runs:
            notes.append(f"Scored on the {settings.scoring.split} split, {seeds}.")
        pretrained = [
            r.encoder for r in runs if r.task == "maps" or r.data not in ("objects", "renders")
        ]
        if any(encoder and not encoder.weights for encoder in pretrained):
            notes.append("Encoders start from random weights.")
        if (
            any(r.task == "frozen-features" for r in runs)
            and not settings.imagenet_baseline.weights
        ):
            notes.append("The ImageNet baseline is left out.")
        if study.lacks_alignment_for(runs):
            notes.append("OC results mean little unless the objects of a class are aligned.")
        return " ".join(notes)

    def _source(self, run: Run) -> str:
        study = self.plan.study
        if run.data in study.image_sets:
            return study.image_sets[run.data].title
        return study.corpus_title if run.data == "objects" else f"renders of {study.corpus_title}"
