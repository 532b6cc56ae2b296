"""One seed of one run, laid out on a study's data: its exposures, its files and their inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from pipeline.experiments.metrics import scoring_of, user_metrics
from pipeline.experiments.runs import Run
from pipeline.experiments.scenarios import Scenario
from pipeline.experiments.schedules import Exposures, seen_by, share_of_steps
from pipeline.settings.fingerprint import VERSIONS, fingerprint
from pipeline.settings.scoring import ScoringSettings, UserMetric
from pipeline.workflow.plan.coverage import Coverage, coverage
from pipeline.workflow.plan.datasets import Datasets


@dataclass(frozen=True)
class RunSeed:
    """A job takes a range of its exposures, known by the last. The first range includes 0."""

    run: Run
    seed: int
    datasets: Datasets

    @cached_property
    def image_set(self) -> str | None:
        """The image data set's file. Without one, it reads the mesh dataset."""
        return self.datasets.image_sets.get(self.run.data)

    @property
    def stages(self) -> tuple[str, ...]:
        return () if self.image_set else self.run.stages

    @cached_property
    def scenario(self) -> Scenario:
        return self.datasets.study.catalogue.scenario(self.run, self.seed)

    @property
    def exposures(self) -> Exposures:
        """The classes of each exposure; or its domains, where scores are by domain."""
        return self.scenario.scored_exposures

    @cached_property
    def classes(self) -> list[str]:
        """The classes that it is taught, in the order of a classifier's logits."""
        return sorted(seen_by(self.scenario.exposures, len(self.exposures)))

    @cached_property
    def scored(self) -> Mapping[str, int | None]:
        """How many items of each class are scored at most."""
        study = self.datasets.study
        scoring, core = study.settings.scoring, self.run.schedule.classes == "core"
        limit = scoring.core_objects if core else scoring.objects
        held_out = study.corpus.held_out if self.run.scores_held_out else []
        novel = {name: scoring.held_out_objects for name in held_out if name not in self.classes}
        if self.run.data != "objects":
            return dict.fromkeys(self.classes, None if self.image_set else scoring.renders)
        return dict.fromkeys(self.classes, limit) | novel

    @cached_property
    def scoring(self) -> ScoringSettings:
        study = self.datasets.study
        return scoring_of(self.run, study.settings, study.figures.values())

    @cached_property
    def coverage(self) -> Coverage | None:
        """None if every class is scored at every exposure."""
        study, held_out = self.datasets.study, self.scored.keys() - self.classes
        return coverage(self.run, self.scenario, held_out, self.scoring, study.figures.values())

    @property
    def metrics(self) -> dict[str, UserMetric]:
        """Those of the user's that it is scored by."""
        return user_metrics(self.run, self.datasets.study.settings)

    @cached_property
    def features_of(self) -> "RunSeed | None":
        run = self.run.features_of
        return RunSeed(run, self.seed, self.datasets) if run else None

    @property
    def weights(self) -> str | None:
        encoder = self.run.encoder
        return self.datasets.weights[encoder.weights] if encoder and encoder.weights else None

    @property
    def exposures_per_job(self) -> int:
        """Snakemake takes a millisecond to plan a job, so a thousand classes get longer ones."""
        if self._retention == "scored" and not self.run.keeps_checkpoints:
            return max(len(self.exposures), 1)  # since each job would leave a checkpoint
        return max(
            self.run.recipe.exposures_per_job, len(self.classes) // 32 * (not self.image_set)
        )

    @cached_property
    def exposure_ranges(self) -> dict[int, range]:
        """Each job's exposures, by the last of them."""
        count, step = len(self.exposures), self.exposures_per_job
        ends = [*range(step, count, step), count] if count else []
        firsts = [0, *(end + 1 for end in ends)]
        return {end: range(first, end + 1) for first, end in zip(firsts, ends, strict=False)}

    @cached_property
    def name(self) -> str:
        """The run, the seed, and a fingerprint of all that shapes the weights."""
        shaping = self.shaped_by(self.exposures, self._data_stamp(self.classes))
        return f"{self.run.name}-seed{self.seed}-{shaping}"

    def shaped_by(self, exposures: Exposures, data: object, first: int = 1) -> str:
        """A fingerprint of these exposures and data, with all else that shapes the weights.

        `first` is the number of the first of the exposures.
        """
        settings = self.datasets.study.settings
        recipe, shares = self.run.recipe.but(exposures_per_job=1), []
        if steps := recipe.steps:
            numbers = range(first, first + len(exposures))
            shares = [share_of_steps(steps, number, len(self.exposures)) for number in numbers]
            recipe = recipe.but(steps=None, epochs=0, min_steps=0)
        if encoder := self.run.encoder:  # a weights file counts by its content, wherever it lies
            recipe = recipe.but(encoder=encoder.but(weights=self.weights))
        run = replace(
            self.run,
            recipe=recipe,
            features_of=None,
            scores_held_out=False,
            swept=(),
        )
        shaping = [
            VERSIONS["train"],
            run,
            exposures,
            data,
            settings.compute.precision,
            None if self.image_set else settings.views.count,
            self.datasets.picture_size if run.data == "images" else None,
            self.features_of and self.features_of.name,
            None if run.keeps_checkpoints else self._scoring,
        ]
        return fingerprint(shaping + self.scenario.shaping + shares)

    @property
    def folder(self) -> str:
        return f"cache/{'runs' if self.run.keeps_checkpoints else 'scored-runs'}/{self.name}"

    @property
    def lineage_file(self) -> str:
        return f"{self.folder}/lineage.json"

    @property
    def costs_file(self) -> str:
        return f"{self.folder}/costs.json"

    def checkpoint(self, exposure: int) -> str:
        return f"{self.folder}/exposure-{exposure}.pt"

    def kept_as(self, exposure: int) -> Literal["whole", "weights", "scored"] | None:
        """What stays of an exposure's checkpoint once the run is trained, if anything does."""
        if not self.run.keeps_checkpoints:
            return "whole" if exposure in self.exposure_ranges else None
        if self._retention == "scored":  # The seed gives the untrained network again.
            return "scored" if exposure or self.run in self.datasets.study.lenders else None
        return "whole" if exposure == len(self.exposures) else self._retention

    @property
    def _retention(self) -> Literal["whole", "weights", "scored"]:
        return self.datasets.study.settings.compute.checkpoints

    def scores(self, last: int) -> str:
        if not self.run.keeps_checkpoints:
            return f"{self.folder}/scores-{last}.h5"
        return f"{self.folder}/scores-{self._scoring}/{last}.h5"

    @property
    def all_checkpoints(self) -> list[str]:
        """The checkpoints that jobs declare. Those within a range are written before its last."""
        return [self.checkpoint(last) for last in self.exposure_ranges]

    @property
    def all_scores(self) -> list[str]:
        return [self.scores(last) for last in self.exposure_ranges]

    def training_inputs(self, last: int) -> list[str]:
        """The previous range's checkpoint, and the data that this range can touch."""
        run, first = self.run, self.exposure_ranges[last].start
        remembers = run.exemplars or run.exemplars_per_class or run.code
        exposures = self.scenario.exposures[0 if remembers else max(first - 1, 0) : last]
        classes = seen_by(exposures, len(exposures)) if run.keeps_checkpoints else self.scored
        previous = [self.checkpoint(first - 1)] if first else []
        borrowed = self.features_of.all_checkpoints if self.features_of else []
        return previous + borrowed + self.data_files(list(classes))

    def scoring_inputs(self, last: int) -> list[str]:
        return [self.checkpoint(last), *self.data_files(list(self.scored))]

    def data_files(self, classes: list[str]) -> list[str]:
        data = [self.image_set] if self.image_set else self.datasets.files(self.stages, classes)
        stamps = {domain.photographs for domain in self.run.schedule.domains} - {""}
        backgrounds = [self.datasets.backgrounds_of(stamp) for stamp in sorted(stamps)]
        return data + backgrounds + ([self.weights] if self.weights else [])

    def _data_stamp(self, classes: list[str]) -> list[str]:
        splits = [] if self.image_set else self.datasets.split_stamp(classes)
        return self.data_files(classes) + splits

    @cached_property
    def _scoring(self) -> str:
        return self.scored_by(self.coverage)

    def scored_by(self, cells: Coverage | None) -> str:
        """A fingerprint of all that shapes the scores of these cells, beside the weights."""
        # `scored` already holds those of the limits that apply, and both scalings are stored.
        unused = {"objects", "core_objects", "held_out_objects", "renders", "scaling"}
        scoring, code = self.scoring, self.datasets.study.code
        protocol = scoring.but(**ScoringSettings().model_dump(include=unused))
        protocol = protocol.but(every=None, at_every_exposure=None)  # `cells` are what they do
        own = [
            (name, m.function, m.of, m.worst, sorted(s.digest for s in code[m.function].values()))
            for name, m in sorted(self.metrics.items())
        ]
        return fingerprint(
            VERSIONS["evaluate"],
            protocol if "sdf" in self.stages else scoring.split,
            self.scored,
            self._data_stamp(list(self.scored)),
            self.exposures_per_job,
            *own,
            *([list(map(sorted, cells.values()))] if cells else []),
        )
