"""A study's stored results, as figures and tables ask for them."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from pipeline.analysis.table import SeedScores
from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.figures import Analysis, Figure
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.runs import Run
from pipeline.store.analyses import read_analysis
from pipeline.store.objects import Item, ObjectStore
from pipeline.store.scores import MeshArrays, read_scores, read_showcase
from pipeline.workflow.jobs.truth import pose_in, true_mesh
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan


class StoredResults:
    """Meets `pipeline.report.results.Results`, which says what each method gives."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings, self.corpus = plan, plan.study.settings, plan.study.corpus
        # Panels, claims and the page ask for the same things many times.
        self.scores, self._contexts = cache(self._scores), cache(self._context)

    def _scores(self, run_seed: RunSeed) -> SeedScores:
        files = [self.plan.root / path for path in run_seed.all_scores]
        are_views = run_seed.run.data != "objects" and not run_seed.image_set
        return SeedScores(run_seed.run, run_seed.seed, run_seed.scenario, files, are_views)

    def metrics(self, run: Run) -> list[str]:
        return self.scores(self.plan.run_seed(run, 0)).metrics

    def seeds(self, run: Run, metric: str) -> list[ScoreMatrix]:
        known = metric_named(metric, self.settings.metrics)
        return [self.scores(seed).by_class(known) for seed in self.plan.run_seeds([run])]

    def item_scores(self, run: Run, metric: str) -> list[ScoreMatrix]:
        known = metric_named(metric, self.settings.metrics)
        return [self.scores(seed).by_item(known) for seed in self.plan.run_seeds([run])]

    def analysis(self, analysis: Analysis) -> list[Any]:
        return [self._read(analysis, seed) for seed in self.plan.seeds(analysis.run)]

    def context(self, run: Run, kind: str) -> pd.DataFrame:
        return self._contexts(run, kind)

    def _context(self, run: Run, kind: str) -> pd.DataFrame:
        return self.context_beside(run, kind, self.scores(self.plan.run_seed(run, 0)))

    def context_beside(self, run: Run, kind: str, scores: SeedScores) -> pd.DataFrame:
        """A run's context on the items that these scores have."""
        jobs = (analysis for analysis in self.plan.context.get(run, ()) if analysis.kind == kind)
        files = [self.plan.root / self.plan.analysis_file(analysis, 0) for analysis in jobs]
        parts = [read_analysis(file) for file in files if file.exists()]
        known = {Item(*row["item"]): row["scores"] for part in parts for row in part}
        scored, _ = read_scores(scores.files[0])
        rows = pd.MultiIndex.from_tuples(scored, names=["class", "id"])
        return pd.DataFrame([known.get(item, {}) for item in scored], rows)

    def _read(self, analysis: Analysis, seed: int) -> Any:
        return read_analysis(self.plan.root / self.plan.analysis_file(analysis, seed))

    def showcase(self, run: Run, exposure: int) -> dict[Item, tuple[MeshArrays, float]]:
        run_seed = self.plan.run_seed(run, 0)
        last = min(last for last in run_seed.exposure_ranges if last >= exposure)
        path = self.plan.root / run_seed.scores(last)
        return read_showcase(path, exposure, self.settings.scoring.headline)

    def truth(self, run: Run, item: Item) -> MeshArrays:
        mesh = true_mesh(self.plan, item)
        return mesh.vertices @ pose_in(self.plan, run.frame, item).T, mesh.faces

    def objects(self, stages: Sequence[str]) -> ObjectStore:
        return ObjectStore(self.plan.root, self.plan.datasets.index, stages)

    def lacks_alignment_for(self, runs: Iterable[Run]) -> bool:
        return self.plan.study.lacks_alignment_for(runs)

    def provenance(self, figure: Figure, seed_counts: Iterable[int] = ()) -> str:
        study, settings = self.plan.study, self.plan.study.settings
        runs = figure.every_run
        sources = [self._source(run) for run in runs] or [study.corpus_title]
        counts = sorted({*seed_counts} or {settings.seeds_for(run.name) for run in runs})
        seeds = f"{' or '.join(map(str, counts))} seed{'s' * (counts != [1])}"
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
