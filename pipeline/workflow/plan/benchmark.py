"""The benchmark's jobs. Each trains and scores one seed of one contender in a single process.

The first seed's job also tries every strength, and the later ones read its choice. So all jobs
are known before any has run.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pipeline.errors import UserError
from pipeline.experiments.benchmark import BENCHMARK, Contender, contenders
from pipeline.experiments.figures import Figure, panel
from pipeline.experiments.runs import Run
from pipeline.settings.fingerprint import fingerprint
from pipeline.workflow.plan.coverage import Coverage, taught_and_seen
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.study import Study


@dataclass(frozen=True)
class BenchmarkSeed:
    contender: Contender
    seed: int
    candidates: Mapping[float, RunSeed]
    """By multiple of the default strength."""
    first: "BenchmarkSeed | None" = None
    """The seed that chooses among them, if that is not this one."""

    @property
    def any_run(self) -> RunSeed:
        """All candidates have the same exposures and data."""
        return next(iter(self.candidates.values()))

    @property
    def trained(self) -> list[RunSeed]:
        """What its job trains, with any candidate in place of one that is not yet chosen."""
        return [self.any_run] if self.first else list(self.candidates.values())

    @property
    def is_shared(self) -> bool:
        """Whether it is a run of the study, which the study's own jobs train and score."""
        return self.any_run.run == self.contender.like

    @cached_property
    def coverage(self) -> Coverage:
        every = self.any_run.datasets.study.settings.benchmark.every
        return taught_and_seen(self.any_run.scenario, every)

    @cached_property
    def folder(self) -> str:
        names = [(multiple, run_seed.name) for multiple, run_seed in self.candidates.items()]
        chooses_by = self.any_run.scoring.headline if self.contender.is_swept else None
        shaping = fingerprint(names, self.any_run.scored_by(self.coverage), chooses_by)
        return f"cache/benchmark/{self.contender.name}-seed{self.seed}-{shaping}"

    @property
    def scores(self) -> list[str]:
        return self.any_run.all_scores if self.is_shared else [f"{self.folder}/scores.h5"]

    @property
    def choice(self) -> str:
        """Each multiple's score on validation objects, if there was a choice."""
        return f"{self.folder}/validation.json"

    @property
    def outputs(self) -> list[str]:
        return self.scores if self.is_shared else [*self.scores, self.choice]

    @property
    def inputs(self) -> list[str]:
        choice = [self.first.choice] if self.first else []
        return choice + self.any_run.data_files(self.any_run.classes)


class Benchmark:
    def __init__(
        self, study: Study, runs: Mapping[str, Run], run_seed: Callable[[Run, int], RunSeed]
    ) -> None:
        """`runs` are the study's own, by name."""
        self._settings, self._corpus = study.settings, study.corpus
        self._runs, self._run_seed = runs, run_seed
        self.by_contender = {
            contender.name: self._seeds(self._with_shared_run(contender))
            for contender in contenders(study.settings, study.corpus)
        }
        self.seeds = [seed for seeds in self.by_contender.values() for seed in seeds]

    @cached_property
    def jobs(self) -> dict[str, BenchmarkSeed]:
        """By first output."""
        return {seed.outputs[0]: seed for seed in self.seeds if not seed.is_shared}

    @property
    def figure(self) -> Figure:
        """With the study's fine-tuned runs as its curves, which have its data and its context."""
        every = (seed.contender for seed in self.seeds)
        runs: dict[str, Run] = {c.model: c.like for c in every if c.method == "fine-tuning"}
        return replace(BENCHMARK, panels=(panel(runs),))

    def check(self) -> None:
        """Refuse a sweep that has nothing to choose by."""
        objects = (found for name in self._corpus.classes for found in self._corpus.by_class[name])
        is_swept = any(seed.contender.is_swept for seed in self.seeds)
        if is_swept and not any(found.split == "val" for found in objects):
            raise UserError(
                "benchmark: strengths are chosen on validation objects, and the data have none; "
                "give a split that has some, or set benchmark.sweep to 1"
            )

    def _seeds(self, contender: Contender) -> list[BenchmarkSeed]:
        settings, seeds = self._settings, list[BenchmarkSeed]()
        count = settings.benchmark.seeds or settings.seeds_for(f"{contender.model}-vc-2.5d-single")
        for seed in range(count):
            candidates = {m: self._run_seed(run, seed) for m, run in contender.candidates.items()}
            first = seeds[0] if seed and contender.is_swept else None
            seeds.append(BenchmarkSeed(contender, seed, candidates, first))
        return seeds

    def _with_shared_run(self, contender: Contender) -> Contender:
        """The study's run stands in if it trains alike, and is scored wherever is needed."""
        like, (run, *_) = contender.like, contender.candidates.values()
        if like.name not in self._runs or replace(run, name=like.name) != like:
            return contender
        run_seed = self._run_seed(like, 0)
        needed = taught_and_seen(run_seed.scenario, self._settings.benchmark.every)
        covers = all(needed[n] <= names for n, names in (run_seed.coverage or {}).items())
        return replace(contender, candidates={1.0: like}) if covers else contender
