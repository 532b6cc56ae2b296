"""What each target needs. The rules ask this, and hold no logic of their own."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from pipeline.corpus.sources import MeshFile
from pipeline.errors import UserError
from pipeline.experiments.benchmark import BENCHMARK
from pipeline.experiments.figures import Analysis, Figure
from pipeline.experiments.runs import Run
from pipeline.settings.fingerprint import VERSIONS, fingerprint
from pipeline.store.outcomes import Outcome, read_outcome
from pipeline.store.shown import STAMPS
from pipeline.workflow.plan import context
from pipeline.workflow.plan.benchmark import Benchmark
from pipeline.workflow.plan.datasets import STAGES, Datasets
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.study import Study


class Plan:
    """The files of a study, as paths relative to its results folder."""

    def __init__(self, study: Study) -> None:
        self.study, self.root = study, study.settings.results
        self.datasets = Datasets(study)
        self._run_seeds: dict[tuple[Run, int], RunSeed] = {}

    def seeds(self, run: Run) -> range:
        return range(self.study.settings.seeds_for(run.name))

    def run_seed(self, run: Run, seed: int) -> RunSeed:
        return self._run_seeds.setdefault((run, seed), RunSeed(run, seed, self.datasets))

    def run_seeds(self, runs: Iterable[Run]) -> list[RunSeed]:
        return [self.run_seed(run, seed) for run in runs for seed in self.seeds(run)]

    def mesh_path(self, found: MeshFile) -> Path:
        builtin = self.datasets.builtin_corpus
        folder = (self.root / builtin).parent if builtin else self.study.settings.meshes
        return Path(folder or "", found.path)

    def shard_home(self, shard: str) -> Path:
        """Where a shard's bytes lie."""
        own = self.root / shard
        if own.exists():
            return own.readlink() if own.is_symlink() else own
        return (self.study.settings.shared_dataset or self.root) / shard

    def retry_mark(self, shard: str) -> str:
        """The output of the job that tries a shard's unfinished objects again."""
        return f"cache/retried/{self.datasets.stage_of(shard)}/{Path(shard).stem}"

    def outcomes(self) -> Iterator[tuple[str, Outcome]]:
        """Of each shard that has been built, with its class."""
        for shard, objects in self.datasets.members.items():
            if outcome := read_outcome(self.shard_home(shard)):
                yield objects[0].class_name, outcome

    def skipped(self) -> dict[tuple[str, str], str]:
        """Why, by class and id, as far as the listing and the stages that have run show it."""
        listed = {found[:2]: found.problem for found in self.study.corpus.objects if found.problem}
        return listed | {(c, id): why for c, o in self.outcomes() for id, why in o.skipped.items()}

    def notes(self) -> dict[tuple[str, str], str]:
        """What the listing and the stages have to say of objects, by class and id."""
        notes = [(found[:2], found.note) for found in self.study.corpus.objects if found.note]
        notes += [((c, id), note) for c, o in self.outcomes() for id, note in o.notes.items()]
        joined: dict[tuple[str, str], str] = {}
        for name, note in dict.fromkeys(notes):
            joined[name] = f"{joined[name]}; {note}" if name in joined else note
        return joined

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Every run that a figure scores, or takes features from, by name."""
        shown = [run for figure in self.study.figures.values() for run in figure.runs]
        return {run.name: run for run in [*shown, *(r.features_of for r in shown if r.features_of)]}

    @cached_property
    def benchmark(self) -> Benchmark:
        return Benchmark(self.study, self.runs, self.run_seed)

    @cached_property
    def every_run_seed(self) -> list[RunSeed]:
        """With the benchmark's, and those that only an analysis or another run reads."""
        wanted = [(run, seed) for run in self.runs.values() for seed in self.seeds(run)]
        wanted += [
            (run, seed)
            for figure in self.study.figures.values()
            for analysis, seed in self._analysed(figure)
            for run in filter(None, (analysis.run, analysis.reference))
        ]
        wanted += [(r.run, r.seed) for s in self.benchmark.seeds for r in s.candidates.values()]
        wanted += [(run.features_of, seed) for run, seed in wanted if run.features_of]
        return [self.run_seed(*pair) for pair in dict.fromkeys(wanted)]

    def _analysed(self, figure: Figure) -> list[tuple[Analysis, int]]:
        return [(a, seed) for a in figure.analyses for seed in self.seeds(a.run)]

    @cached_property
    def context(self) -> dict[Run, list[Analysis]]:
        """The analyses that stand beside each run's scores."""
        return context.analyses([self.run_seed(run, 0) for run in self.runs.values()])

    def analysis_inputs(self, analysis: Analysis, seed: int) -> list[str]:
        if analysis.scored:
            return context.inputs(analysis, self.run_seed(analysis.run, seed))
        files = []
        for run in filter(None, (analysis.run, analysis.reference)):
            run_seed = self.run_seed(run, seed)
            if analysis.kind == "output-shift":
                files += self.datasets.files([run.target_stage], run_seed.classes)
                continue
            files += run_seed.data_files(run_seed.classes)
            learner = run_seed.features_of or run_seed
            if analysis.reads_checkpoints and learner.run.keeps_checkpoints:
                files += learner.all_checkpoints
        return list(dict.fromkeys(files))

    def analysis_file(self, analysis: Analysis, seed: int) -> str:
        run_seed = self.run_seed(analysis.run, seed)
        if analysis.scored:
            return f"cache/analyses/{context.name(analysis, run_seed)}.json"
        shaping = [
            VERSIONS["analyse"],
            self.analysis_inputs(analysis, seed),
            run_seed.exposures,
            [] if run_seed.image_set else self.datasets.split_stamp(run_seed.classes),
            self.study.settings.scoring.split,
            run_seed.scored if analysis.reads_checkpoints else None,
            analysis.reference and analysis.reference.encoder,
        ]
        if analysis.kind == "feature-drift" and not analysis.run.keeps_checkpoints:
            shaping.append(run_seed.name)  # It trains the run itself.
        name = f"{analysis.kind}-{analysis.run.name}-seed{seed}"
        return f"cache/analyses/{name}-{fingerprint(shaping)}.json"

    @cached_property
    def analyses(self) -> dict[str, tuple[Analysis, int]]:
        """Each analysis and seed, by its file."""
        jobs = [job for figure in self.study.figures.values() for job in self._analysed(figure)]
        jobs += dict.fromkeys((a, 0) for shared in self.context.values() for a in shared)
        return {self.analysis_file(*job): job for job in jobs}

    def figure_inputs(self, figure: Figure) -> list[str]:
        scores = [path for run_seed in self.run_seeds(figure.runs) for path in run_seed.all_scores]
        analyses = [self.analysis_file(*job) for job in self._analysed(figure)]
        if figure == BENCHMARK:
            scores = [path for seed in self.benchmark.seeds for path in seed.outputs]
            figure = self.benchmark.figure
        analyses += [self.analysis_file(a, 0) for a in context.drawn_in(figure, self.context)]
        classes = self.study.corpus.classes if figure.runs else None
        files = scores + analyses + self.datasets.files(figure.stages, classes)
        builtin = self.datasets.builtin_corpus
        draws_truth = figure.layout in ("meshes", "more-meshes", "sides")
        return files + ([builtin] if builtin and draws_truth else [])

    def stamp(self, name: str, *shaping: object) -> str:
        """A small file that tells what a result with a fixed name was last made from."""
        return f"{STAMPS}/{name}.{fingerprint(shaping, self._captions)}"

    @cached_property
    def _captions(self) -> str:
        """Of what any result may show or say, beside the contents of cached files."""
        study, settings = self.study, self.study.settings
        return fingerprint(
            VERSIONS["figure"],
            [settings.preset, settings.scoring, settings.metrics],
            [study.corpus_title, study.corpus_is_aligned, bool(settings.imagenet_baseline.weights)],
            [found.title for found in study.image_sets.values()],
            self.datasets.split_stamp(study.corpus.by_class),
        )

    @cached_property
    def _figure_stamps(self) -> dict[str, str]:
        figures = self.study.figures.items()
        return {name: self.stamp(name, f, self.figure_inputs(f)) for name, f in figures}

    def figure_stamp(self, figure: Figure) -> str:
        return self._figure_stamps[figure.name]

    @cached_property
    def dataset_stamp(self) -> str:
        corpus = self.study.corpus
        notes = [(*found[:2], found.note) for found in corpus.objects if found.note]
        return self.stamp("dataset", self.datasets.files(STAGES), notes, corpus.unused)

    @cached_property
    def tables_stamp(self) -> str:
        """Its text says which runs the tables hold, so declaring one more does not outdate it."""
        runs = (run for figure in self.study.built_in_figures.values() for run in figure.runs)
        scores = [run_seed.all_scores for run_seed in self.run_seeds(dict.fromkeys(runs))]
        return self.stamp("score_tables", scores)

    @cached_property
    def report_stamp(self) -> str:
        """The report shows every setting. Which figures it holds is left to their times."""
        settings = self.study.settings.model_dump_json(exclude={"results"})
        others = [*self._figure_stamps.values(), self.dataset_stamp, *self.analyses]
        return self.stamp("report", settings, others)

    def stamps(self) -> list[str]:
        """All that the current settings give."""
        others = self.dataset_stamp, self.tables_stamp, self.report_stamp
        return [*self._figure_stamps.values(), *others]

    def scored_run_seeds(self) -> list[RunSeed]:
        """Those whose every exposure has been scored under the current settings."""
        return [
            run_seed
            for run_seed in self.run_seeds(self.runs.values())
            if run_seed.exposure_ranges
            and all((self.root / path).exists() for path in run_seed.all_scores)
        ]

    def tabled_run_seeds(self) -> list[RunSeed]:
        """Those of the runs that have all of their seeds, so that no mean is over just some."""
        scored = self.scored_run_seeds()
        counts = Counter(run_seed.run.name for run_seed in scored)
        return [each for each in scored if counts[each.run.name] == len(self.seeds(each.run))]

    def stages_of(self, figure: Figure) -> set[str]:
        """The stages of the mesh dataset that anything on the way to a figure reads."""
        runs = figure.every_run
        runs += [run.features_of for run in runs if run.features_of]
        return {*figure.stages, *(stage for run in runs for stage in self.run_seed(run, 0).stages)}

    def stages_for(self, targets: Collection[str]) -> list[str]:
        """The same for these targets, of which all but single figures may read any."""
        figures = self.study.figures
        if not targets or set(targets) - figures.keys():
            return list(STAGES)
        return sorted({stage for name in targets for stage in self.stages_of(figures[name])})

    def check(self, figure: Figure) -> None:
        """Refuse a figure whose data have too few classes, or nothing to score."""
        corpus, split = self.study.corpus, self.study.settings.scoring.split
        if figure == BENCHMARK:
            self.benchmark.check()
            figure = self.benchmark.figure
        if not all(self.run_seed(run, 0).exposures for run in figure.every_run):
            raise UserError(
                f"{figure.name} needs more classes: {len(corpus.classes)} of the corpus's "
                f"{len(corpus.by_class)} have both training and test objects"
            )
        for run in figure.every_run:
            images = self.study.image_sets.get(run.data)
            if split not in (images.splits if images else {o.split for o in corpus.objects}):
                title = images.title if images else self.study.corpus_title
                raise UserError(f"scoring.split is {split}, and {title} has no such split")
