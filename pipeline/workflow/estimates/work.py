"""The size of each job, by the settings alone. Recorded times make up for what this leaves out."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from pipeline.corpus import cifar
from pipeline.corpus.images import list_pictures
from pipeline.experiments.figures import Analysis
from pipeline.experiments.runs import Run
from pipeline.experiments.schedules import share_of_steps
from pipeline.settings.fingerprint import fingerprint
from pipeline.workflow.plan.benchmark import BenchmarkSeed
from pipeline.workflow.plan.coverage import Coverage
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

Amounts = Counter[str]
"""`objects` built; `steps`, and samples `trained`; items `scored`, `scored last`; `classes`."""
Counts = Counter[tuple[str, str]]
"""Items by class and split."""
PROBED = 500
"""About how many images of a class a probe reads."""
DURATIONS = {"epochs", "steps", "min_steps", "gdumb_steps", "exposures_per_job"}


@dataclass(frozen=True)
class Work:
    like: tuple[str, ...]
    """Ever narrower kinds of job. Within the last, times differ only by the amounts."""
    subject: str = ""
    """The stage or the network whose rates apply."""
    parts: dict[int, Amounts] = field(default_factory=dict)
    """By exposure. Other jobs have the one part 0."""
    run_seed: RunSeed | None = None

    @cached_property
    def amounts(self) -> Amounts:
        return sum(self.parts.values(), Amounts())


def network_of(run: Run) -> str:
    return f"{run.task} {run.input} {len(run.outputs)}"


def likeness(run: Run) -> str:
    """Equal for runs in which one sample costs the same."""
    sizes = run.recipe.model_dump(exclude=DURATIONS)
    return fingerprint(network_of(run), run.data, sizes)


class Workload:
    """The work behind each output of a plan. Objects that will be skipped are counted too."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._counts: dict[str, Counts] = {}
        self._trained: dict[str, list[Amounts]] = {}
        self._tested: dict[str, tuple[dict[str, int], int]] = {}
        self._likeness: dict[str, str] = {}

    def of(self, kind: str, output: str) -> Work:
        datasets = self.plan.datasets
        if output in datasets.members:
            stage = datasets.stage_of(output)
            return Work((kind, stage), stage, {0: Amounts(objects=len(datasets.members[output]))})
        if output in self._exposure_ranges:
            return self._of_exposures(kind, *self._exposure_ranges[output])
        if kind == "benchmark" and output in self.plan.benchmark.jobs:
            return self._of_contender(self.plan.benchmark.jobs[output])
        if kind == "analyse" and output in self.plan.analyses:
            return self._of_analysis(*self.plan.analyses[output])
        return Work((kind,))

    def last_saved(self, work: Work) -> int:
        """The last exposure that an interrupted training job has a checkpoint of, or -1."""
        root, run_seed = self.plan.root, work.run_seed
        if not (work.like[0] == "train" and run_seed and (root / run_seed.folder).exists()):
            return -1
        return max((n for n in work.parts if (root / run_seed.checkpoint(n)).exists()), default=-1)

    @cached_property
    def _exposure_ranges(self) -> dict[str, tuple[RunSeed, range]]:
        return {
            output: (run_seed, exposure_range)
            for run_seed in self.plan.every_run_seed
            for last, exposure_range in run_seed.exposure_ranges.items()
            for output in (run_seed.checkpoint(last), run_seed.scores(last))
        }

    def _of_exposures(self, kind: str, run_seed: RunSeed, exposure_range: range) -> Work:
        run, parts = run_seed.run, {number: Amounts() for number in exposure_range}
        for number, amounts in parts.items():
            if kind == "train":
                amounts += self._training(run_seed)[number]
            if kind == "evaluate" or not run.keeps_checkpoints:
                amounts += self._scoring(run_seed, number, run_seed.coverage)
        return self._of_run(kind, run_seed, parts)

    def _of_contender(self, job: BenchmarkSeed) -> Work:
        parts = [amounts for run_seed in job.trained for amounts in self._training(run_seed)]
        parts += [self._scoring(job.any_run, number, job.coverage) for number in job.coverage]
        return self._of_run("benchmark", job.any_run, {0: sum(parts, Amounts())})

    def _of_run(self, kind: str, run_seed: RunSeed, parts: dict[int, Amounts]) -> Work:
        run = run_seed.run
        if run.name not in self._likeness:
            self._likeness[run.name] = likeness(run)
        like = kind, run.task, self._likeness[run.name], run.method * (kind != "evaluate")
        return Work(like, network_of(run), parts, run_seed)

    def _training(self, run_seed: RunSeed) -> list[Amounts]:
        """Of exposure 0, 1, and so on. Every method counts as plain replay of its memory."""
        if run_seed.name in self._trained:
            return self._trained[run_seed.name]
        run, exposures, counts = run_seed.run, run_seed.scenario.exposures, self._count(run_seed)
        recipe, visits = run.recipe, Counter(name for classes in exposures for name in classes)
        found, seen, earlier = [Amounts()], set[str](), 0
        for number, classes in enumerate(exposures, 1):
            own = sum(
                counts[c, "train"] // (visits[c] if run.schedule.stream else 1) for c in classes
            )
            items = own + min(earlier, run.exemplars + run.exemplars_per_class * len(seen))
            batch = max(2, min(recipe.batch_size, items))
            steps = -(-recipe.epochs * items // batch)
            if recipe.steps:
                steps = share_of_steps(recipe.steps, number, len(exposures))
            steps = max(steps, recipe.min_steps) * (run.task != "frozen-features")
            found.append(Amounts(steps=steps, trained=steps * batch))
            seen.update(classes)
            earlier += own
        self._trained[run_seed.name] = found
        return found

    def _scoring(self, run_seed: RunSeed, number: int, coverage: Coverage | None) -> Amounts:
        if run_seed.name not in self._tested:
            counts, split = self._count(run_seed), self.plan.study.settings.scoring.split
            each = {c: min(counts[c, split], n or sys.maxsize) for c, n in run_seed.scored.items()}
            self._tested[run_seed.name] = each, sum(each.values())
        by_class, items = self._tested[run_seed.name]
        classes = coverage[number] if coverage else by_class
        if coverage:
            items = sum(by_class.get(name, 0) for name in classes)
        unit = "scored last" if number == len(run_seed.exposures) else "scored"
        versions = max(1, len(run_seed.run.schedule.domains))
        return Amounts({unit: items * versions, "classes": len(classes)})

    def _of_analysis(self, analysis: Analysis, seed: int) -> Work:
        """A ceiling or a retrieval costs about a scoring, and a probe a pass over the data."""
        run_seed, like = self.plan.run_seed(analysis.run, seed), ("analyse", analysis.kind)
        counts, split = self._count(run_seed), self.plan.study.settings.scoring.split
        if analysis.scored:
            objects = sum(min(counts[name, split], most) for name, most in analysis.scored)
            amounts = Amounts({"scored last": objects})
        elif analysis.reads_checkpoints:
            networks = 2 if analysis.kind == "probe" else len(run_seed.exposures) + 1
            items = sum(min(counts[name, "train"], PROBED) for name in run_seed.classes)
            amounts = Amounts(scored=networks * items)
            if analysis.kind == "feature-drift" and not analysis.run.keeps_checkpoints:
                amounts = sum(self._training(run_seed), amounts)  # It trains the network again.
        else:
            return Work(like)
        return Work(like, network_of(analysis.run), {0: amounts}, run_seed)

    def _count(self, run_seed: RunSeed) -> Counts:
        study, data = self.plan.study, run_seed.run.data
        if data in self._counts:
            return self._counts[data]
        if not (images := study.image_sets.get(data)):
            views = 1 if data == "objects" else study.settings.views.count
            usable = Counts((o.class_name, o.split) for o in study.corpus.objects if not o.problem)
            counts = Counts({key: views * count for key, count in usable.items()})
        elif images.path and images.layout != "cifar-100":
            counts = Counts(picture[:2] for picture in list_pictures(images.path, images.layout))
        else:
            per_class = {"train": 500, "test": 100}
            counts = Counts({(c, s): n for c in cifar.CLASSES for s, n in per_class.items()})
        return self._counts.setdefault(data, counts)
