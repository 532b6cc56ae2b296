"""The plan in Snakemake's terms: full paths, input functions and the command of a job."""

import gc
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from pipeline.blender import require_blender
from pipeline.errors import UserError
from pipeline.experiments.figures import Figure
from pipeline.settings.fingerprint import fingerprint
from pipeline.store.lease import CONTROLLER, check_controller, leased
from pipeline.workflow.engine.launch import Launcher
from pipeline.workflow.engine.resources import Kind, requests
from pipeline.workflow.engine.sharing import link_shared_shards
from pipeline.workflow.plan.datasets import CIFAR_ARCHIVE, STAGES
from pipeline.workflow.plan.edges import lean_inputs
from pipeline.workflow.plan.reporting import wanted_figures
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.study import FROZEN, Study
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
InputFunction = Callable[[Any], list[Any]]


class Controller:
    """Cached inputs are `ancient`: their names say what they hold, so their times say nothing."""

    def __init__(self, config: dict[str, Any], workflow: Any) -> None:
        gc.set_threshold(100_000)  # A DAG is millions of objects, and next to no garbage.
        with _plain_errors():
            if workflow.remote_exec and FROZEN in os.environ:
                study = Study.thaw(Path(os.environ[FROZEN]))
                check_controller(study.settings.results)
            else:
                study = Study.scan(config)
                os.environ[FROZEN] = str(study.freeze())
            self.root = _usable_in_rules(study.settings.results)
        self.plan, self.workflow, self.lease = Plan(study), workflow, leased(study.settings.results)
        if not workflow.remote_exec:
            with _plain_errors():
                link_shared_shards(self.plan)
        self.settings, self.figures = study.settings, study.figures
        self.datasets = self.plan.datasets
        self._declared: dict[str, list[str]] = {}
        self.launcher = Launcher(workflow, self.settings.compute.device)
        self.shell_prefix = self.launcher.shell_prefix

    def resources(self, kind: Kind) -> dict[str, Any]:
        return requests(self.settings, kind, self.launcher.uses_gpus)

    def path(self, *parts: str) -> str:
        return "/".join([self.root, *parts])

    def cached(self, files: Iterable[str | None]) -> list[Any]:
        return [ancient(self.path(file)) for file in files if file]

    def needed(self, output: str, inputs: Iterable[str | None]) -> list[Any]:
        """A finished job does not wait for a lost input, or rebuilding that would rerun it."""
        if (self.plan.root / output).exists():
            inputs = [file for file in inputs if file and (self.plan.root / file).exists()]
        return self.cached(inputs)

    def shard_inputs(self, stage: str) -> InputFunction:
        folder, corpus = self.datasets.folders[stage], self.datasets.builtin_corpus
        return lambda wildcards: self.needed(f"{folder}/{wildcards.shard}.h5", [corpus])

    def training_inputs(self, wildcards: Any) -> list[Any]:
        run_seed, last = self.plan.run_seed_named(wildcards.run_seed), int(wildcards.last)
        return self._exposure_range_inputs(run_seed, run_seed.checkpoint(last))

    def scoring_inputs(self, wildcards: Any) -> list[Any]:
        run_seed, last = self.plan.run_seed_named(wildcards.run_seed), int(wildcards.last)
        return self._exposure_range_inputs(run_seed, run_seed.scores(last))

    def _exposure_range_inputs(self, run_seed: RunSeed, output: str) -> list[Any]:
        if self.workflow.remote_exec:  # The controller has waited for them.
            return []
        if output not in self._declared:
            self._declared |= lean_inputs(run_seed, self.plan.root)
        return self.needed(output, self._declared[output])

    def analysis_inputs(self, wildcards: Any) -> list[Any]:
        output = f"cache/analyses/{wildcards.analysis}.json"
        return self.needed(output, self.plan.analysis_inputs(*self.plan.analyses[output]))

    def images_inputs(self, wildcards: Any) -> list[Any]:
        found = self.datasets.image_set_of(f"cache/images-{wildcards.images}.h5")
        return [] if found.path else self.cached([CIFAR_ARCHIVE])

    def dataset_inputs(self, wildcards: Any) -> list[Any]:
        return self.cached(self.datasets.files(STAGES))

    @property
    def dataset_outputs(self) -> list[str]:
        files = self.plan.dataset_stamp, "objects.csv", "dataset.json"
        return [self.path(file) for file in files]

    def figure_inputs(self, figure: Figure) -> InputFunction:
        def inputs(wildcards: Any) -> list[Any]:
            with _plain_errors():
                self.plan.check(figure)
            return self.cached(self.plan.figure_inputs(figure))

        return inputs

    def figure_outputs(self, figure: Figure) -> list[str]:
        files = [f"figures/{figure.name}{suffix}" for suffix in figure.suffixes]
        return [self.path(file) for file in (self.plan.figure_stamp(figure), *files)]

    def score_table_inputs(self, wildcards: Any) -> list[str]:
        """The stamps of the figures that are asked for or up to date.

        So the tables are rewritten after each new figure, and never pull in a run of their own.
        """
        scored = [figure for figure in self.figures.values() if figure.runs]
        wanted = wanted_figures(self.plan, scored, self.workflow.dag_settings.targets)
        return [self.path(self.plan.figure_stamp(figure)) for figure in wanted]

    def target(self, figure: Figure) -> list[str]:
        """A figure, with the score tables; and with objects.csv if that costs little more."""
        tables = [self.path(name) for name in ("scores.csv", "summary.csv") if figure.runs]
        objects = self.dataset_outputs if self.plan.builds_dataset(figure) else []
        return self.figure_outputs(figure) + tables + objects

    def before_jobs(self) -> None:
        """Refuse to start jobs that are sure to fail, and say which classes runs leave out."""
        jobs = list(self.workflow.dag.needrun_jobs())
        rules = {job.rule.name for job in jobs}
        with _plain_errors():
            os.environ[CONTROLLER] = self.lease.__enter__()
            self.launcher.prepare(jobs)
            if "rgb_views" in rules and self.workflow.local_exec and not self.launcher.in_conda:
                require_blender()
        corpus = self.plan.study.corpus
        small = [name for name in corpus.by_class if name not in corpus.classes]
        if small and "train" in rules:
            log.warning("Too few objects to split, so left out of runs: %s", ", ".join(small))


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap any other kind of exception in a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None


def _usable_in_rules(results: Path) -> str:
    """The results folder as rules spell it: short, and with no brace to pass for a wildcard."""
    shown = results.relative_to(Path.cwd()) if results.is_relative_to(Path.cwd()) else results
    if shown.parts and not {"{", "}"} & set(str(shown)):
        return str(shown)
    link = Path(".snakemake", f"results-{fingerprint(str(results))}")
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(results)
    return str(link)
