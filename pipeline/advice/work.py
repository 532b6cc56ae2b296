"""What a job has to do, in units whose cost can be measured."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from pipeline.advice.networks import CheckpointSize, likeness, task_of
from pipeline.advice.step_counts import Tally, count_steps, stand_ins
from pipeline.corpus import cifar
from pipeline.corpus.images import list_pictures
from pipeline.experiments.figures import Analysis
from pipeline.store.objects import Item
from pipeline.workflow.jobs.probes import IMAGES_PER_CLASS
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

Counts = Counter[tuple[str, str]]
"""Items by class and split."""


@dataclass(frozen=True)
class Work:
    like: Hashable
    """Equal for jobs whose times differ only by their `size`."""
    subject: str | RunSeed | None = None
    """The stage or the run's seed that could be measured."""
    tally: Tally = field(default_factory=Tally)
    """Also `objects` built, items `scored`, items `scored last`, and meshes `shown`."""
    checkpoint_bytes: int = 0

    @property
    def size(self) -> int:
        """Training on a sample costs about three forward passes."""
        passes = sum(self.tally[unit] for unit in ("objects", "seen", "scored", "scored last"))
        return max(1, 3 * self.tally["trained"] + passes)


class Workload:
    """The work behind each output of a plan. Objects that will be skipped are counted too."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._counts: dict[str, Counts] = {}
        self._step_counts: dict[Hashable, list[Tally]] = {}
        self._tallies: dict[str, list[Tally]] = {}
        self._scored: dict[str, Counter[str]] = {}
        self._sizes: dict[Hashable, CheckpointSize] = {}

    def of(self, kind: str, output: str, *, whole: bool = False) -> Work:
        """What is left of a job, or with `whole`, all of it."""
        datasets = self.plan.datasets
        if output in datasets.members:
            stage = datasets.stage_of(output)
            return Work(stage, stage, Tally(objects=len(datasets.members[output])))
        if output in self._exposure_ranges:
            run_seed, exposure_range = self._exposure_ranges[output]
            if kind == "evaluate":
                return Work(
                    (kind, likeness(run_seed)), run_seed, self._scoring(run_seed, exposure_range)
                )
            done = (
                () if whole else [n for n in exposure_range if self._exists(run_seed.checkpoint(n))]
            )
            return self._training(
                run_seed,
                range(max(done, default=exposure_range.start - 1) + 1, exposure_range.stop),
            )
        if kind == "analyse" and output in self.plan.analyses:
            return self._analysis(*self.plan.analyses[output])
        return Work(kind)

    @cached_property
    def _exposure_ranges(self) -> dict[str, tuple[RunSeed, range]]:
        return {
            output: (run_seed, exposure_range)
            for run_seed in self.plan.run_seeds(self.plan.runs.values())
            for last, exposure_range in run_seed.exposure_ranges.items()
            for output in (run_seed.checkpoint(last), run_seed.scores(last))
        }

    def _exists(self, path: str) -> bool:
        return (self.plan.root / path).exists()

    def _training(self, run_seed: RunSeed, exposure_range: range) -> Work:
        run, tallies = run_seed.run, self._counted(run_seed)
        tally = sum((tallies[number] for number in exposure_range), Tally())
        if not run.keeps_checkpoints:
            tally += self._scoring(run_seed, exposure_range)
        like = "train", likeness(run_seed), run.method, run.keeps_checkpoints
        return Work(like, run_seed, tally, self.checkpoint_bytes(run_seed, exposure_range))

    def _counted(self, run_seed: RunSeed) -> list[Tally]:
        """Seeds whose exposures are equally large share a step count."""
        if run_seed.name not in self._tallies:
            scenario = run_seed.scenario
            items = {name: self._items(run_seed, name, "train") for name in run_seed.classes}
            sizes = tuple(len(items[name]) for group in scenario.exposures for name in group)
            key = run_seed.run, sizes, str(scenario.shaping)
            if key not in self._step_counts:
                self._step_counts[key] = count_steps(task_of(run_seed), scenario, items)
            self._tallies[run_seed.name] = self._step_counts[key]
        return self._tallies[run_seed.name]

    def checkpoint_bytes(self, run_seed: RunSeed, exposure_range: range) -> int:
        """What stays on disk of the checkpoints that a job writes."""
        run = run_seed.run
        key = likeness(run_seed), run.outputs, len(run_seed.classes)
        if key not in self._sizes:
            self._sizes[key] = CheckpointSize.of(run_seed)
        size, saved = (
            self._sizes[key],
            exposure_range if run.keeps_checkpoints else exposure_range[-1:],
        )
        trained = sum(number > 0 for number in saved)
        pruned = run.keeps_checkpoints and self.plan.study.settings.compute.checkpoints == "weights"
        whole = len(run_seed.exposures) in saved if pruned else trained
        copies = len(saved) + trained * (run.recipe.scored == "best")
        return copies * size.weights + whole * size.optimiser

    def _scoring(self, run_seed: RunSeed, exposure_range: range) -> Tally:
        items, tally = self._scored_items(run_seed), Tally()
        everything = task_of(run_seed).scores_future_classes
        seen = {name for group in run_seed.exposures[: exposure_range.start] for name in group}
        for number in exposure_range:
            seen.update(run_seed.exposures[number - 1] if number else ())
            classes = items.keys() if everything or not seen else seen
            unit = "scored last" if number == len(run_seed.exposures) else "scored"
            tally.update({unit: sum(items[name] for name in classes), "shown": len(classes)})
        return tally

    def _scored_items(self, run_seed: RunSeed) -> Counter[str]:
        """By the names that the scores have: of classes, or of domains."""
        if run_seed.name not in self._scored:
            scenario, split = run_seed.scenario, self.plan.study.settings.scoring.split
            self._scored[run_seed.name] = Counter(
                scenario.scored_as(item).class_name
                for name, most in run_seed.scored.items()
                for item in scenario.tested(self._items(run_seed, name, split), most)
            )
        return self._scored[run_seed.name]

    def _items(self, run_seed: RunSeed, name: str, split: str) -> list[Item]:
        count = self.counts(run_seed)[name, split]
        return stand_ins(name, count, self.plan.study.settings.views.count)

    def _analysis(self, analysis: Analysis, seed: int) -> Work:
        """Only the passes that yield features are counted, not the fitting of probes on them."""
        run_seed = self.plan.run_seed(analysis.run, seed)
        if not analysis.reads_checkpoints:
            counts, split = self.counts(run_seed), self.plan.study.settings.scoring.split
            objects = sum(min(counts[name, split], most) for name, most in analysis.scored)
            return Work(analysis.kind, tally=Tally(objects=objects))
        fitted = (
            min(self.counts(run_seed)[c, "train"], IMAGES_PER_CLASS) for c in run_seed.classes
        )
        items = sum(fitted) + sum(self._scored_items(run_seed).values())
        networks = 2 if analysis.kind == "probe" else len(run_seed.exposures) + 1
        return Work(
            analysis.kind, run_seed, Tally(seen=items * (networks + bool(analysis.reference)))
        )

    def counts(self, run_seed: RunSeed) -> Counts:
        if run_seed.run.data not in self._counts:
            self._counts[run_seed.run.data] = self._count(run_seed.run.data)
        return self._counts[run_seed.run.data]

    def _count(self, data: str) -> Counts:
        study = self.plan.study
        if not (images := study.image_sets.get(data)):
            views = 1 if data == "objects" else study.settings.views.count
            usable = Counts((o.class_name, o.split) for o in study.corpus.objects if not o.problem)
            return Counts({key: views * count for key, count in usable.items()})
        if images.path and images.layout != "cifar-100":
            return Counts(picture[:2] for picture in list_pictures(images.path, images.layout))
        per_class = {"train": 500, "test": 100}
        return Counts({(c, split): n for c in cifar.CLASSES for split, n in per_class.items()})
