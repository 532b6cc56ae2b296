"""The plan in Snakemake's terms: full paths, input functions and the command of a job."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from pipeline.blender import require_blender
from pipeline.errors import UserError, plain_errors
from pipeline.settings.fingerprint import fingerprint
from pipeline.store.lease import check_controller
from pipeline.workflow.engine.config import whole_config
from pipeline.workflow.engine.launch import Launcher
from pipeline.workflow.engine.resources import Kind, requests
from pipeline.workflow.engine.session import take_over
from pipeline.workflow.engine.upkeep import make_way
from pipeline.workflow.plan.datasets import CIFAR_ARCHIVE, STAGES
from pipeline.workflow.plan.job_inputs import lean_inputs
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.study import FROZEN, Study
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
InputFunction = Callable[[Any], list[Any]]


class Controller:
    """Cached inputs are `ancient`: their names say what they hold, so their times say nothing."""

    def __init__(self, workflow: Any) -> None:
        gc.set_threshold(100_000)  # A DAG is millions of objects, and next to no garbage.
        atexit.register(gc.freeze)  # Python would spend seconds on freeing them as it exits.
        with plain_errors():
            if workflow.remote_exec and FROZEN in os.environ:
                study = Study.thaw(Path(os.environ[FROZEN]))
                check_controller(study.settings.results)
            else:
                study = Study.scan(whole_config(workflow, sys.argv[1:]))
            self.root = _usable_in_rules(study.settings.results)
        self.plan, self.workflow = Plan(study), workflow
        self.settings, self.figures = study.settings, study.figures
        self.datasets = self.plan.datasets
        self._declared: dict[str, list[str]] = {}
        self.launcher = Launcher(workflow, self.settings.compute.device)
        self.shell_prefix = self.launcher.shell_prefix
        if not workflow.remote_exec:
            take_over(workflow, self.plan, self.path)

    def resources(self, kind: Kind) -> dict[str, Any]:
        return requests(self.settings, kind, self.launcher.uses_gpus)

    def path(self, *parts: str) -> str:
        return "/".join([self.root, *parts])

    def first_output(self, wildcards: Any, output: Any) -> str:
        return self._in_plan(output[0])

    def _in_plan(self, path: str) -> str:
        return path.removeprefix(self.path(""))

    def cached(self, files: Iterable[str | None]) -> list[Any]:
        """A dry run makes no links, so it finds the shards of a shared dataset where they lie."""
        return [ancient(self._unlinked(file) or self.path(file)) for file in files if file]

    def is_built(self, file: str) -> bool:
        return (self.plan.root / file).exists() or bool(self._unlinked(file))

    def _unlinked(self, file: str) -> str | None:
        if self.settings.shared_dataset and file in self.datasets.members:
            home = self.plan.shard_home(file)
            return str(home) if home.exists() and not (self.plan.root / file).exists() else None
        return None

    def needed(self, output: str, inputs: Iterable[str | None]) -> list[Any]:
        """A finished job does not wait for a lost input, or rebuilding that would rerun it."""
        if (self.plan.root / output).exists():
            inputs = [file for file in inputs if file and self.is_built(file)]
        return self.cached(inputs)

    def shard_inputs(self, stage: str) -> InputFunction:
        folder, corpus = self.datasets.folders[stage], self.datasets.builtin_corpus
        return lambda wildcards: self.needed(f"{folder}/{wildcards.shard}.h5", [corpus])

    def retry_inputs(self, wildcards: Any) -> list[Any]:
        return self.cached([self.datasets.builtin_corpus])

    def training_inputs(self, wildcards: Any) -> list[Any]:
        run_seed = self._run_seed(wildcards)
        return self._range_inputs(run_seed, run_seed.checkpoint(int(wildcards.last)))

    def scoring_inputs(self, wildcards: Any) -> list[Any]:
        run_seed = self._run_seed(wildcards)
        return self._range_inputs(run_seed, run_seed.scores(int(wildcards.last)))

    def _run_seed(self, wildcards: Any) -> RunSeed:
        run_seed = self.plan.run_seed(self.plan.runs[wildcards.run], int(wildcards.seed))
        if not run_seed.name.endswith(wildcards.shaping):
            raise UserError(f"This file of {wildcards.run} does not belong to the current settings")
        return run_seed

    def _range_inputs(self, run_seed: RunSeed, output: str) -> list[Any]:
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

    def before_jobs(self) -> None:
        """Refuse to start jobs that are sure to fail, or that would replace a user's file."""
        jobs = list(self.workflow.dag.needrun_jobs())
        rules = {job.rule.name for job in jobs}
        with plain_errors():
            outputs = [self._in_plan(file) for job in jobs for file in job.output]
            make_way(self.plan, outputs, [self._in_plan(file) for job in jobs for file in job.log])
            self.launcher.prepare(jobs)
            renders = rules & {"rgb_views", "retry_rgb"}
            if renders and self.workflow.local_exec and not self.launcher.in_conda:
                require_blender()
            os.environ[FROZEN] = str(self.plan.study.freeze())
        corpus = self.plan.study.corpus
        small = [name for name in corpus.by_class if name not in corpus.classes]
        if small and "train" in rules:
            log.warning("Too few objects to split, so left out of runs: %s", ", ".join(small))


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
