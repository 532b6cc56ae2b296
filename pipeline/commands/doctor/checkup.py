"""All that `cshapes doctor` checks, in order."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.commands.doctor import data
from pipeline.commands.doctor.findings import Finding, guarded
from pipeline.commands.doctor.machine import check_blender, check_gpus
from pipeline.commands.doctor.scheduler import (
    check_jobs,
    check_node_gpus,
    check_slurm,
    gpu_partitions,
)
from pipeline.commands.plan.disk import free_bytes
from pipeline.commands.plan.forecast import Estimate, disk_needs, forecast
from pipeline.errors import UserError
from pipeline.settings.load import load_settings
from pipeline.settings.schema import Settings
from pipeline.units import as_size

PATHS = {
    "meshes": data.check_meshes,
    "split": data.check_split,
    "images": data.check_images,
    "backgrounds": data.check_backgrounds,
    "results": data.check_results,
}


class Checkup:
    """Yields each topic with a finding, as soon as it is known."""

    def __init__(
        self, targets: list[str], config: Mapping[str, Any], profiles: Sequence[str] = ()
    ) -> None:
        self.targets, self.config, self.profiles = targets, config, profiles
        self.base: dict[str, Any] = {"results": Path(tempfile.gettempdir(), "unused")}
        """The config without its paths; or the defaults, if that is wrong."""
        self.estimates: list[Estimate] | None = None

    def __iter__(self) -> Iterator[tuple[str, Finding]]:
        inputs = [("settings", finding) for finding in guarded(self._settings)]
        settings = load_settings(self.base)
        for key, check in PATHS.items():
            inputs += [(key, finding) for finding in guarded(partial(self._path, key, check))]
        inputs += [("weights", found) for found in guarded(partial(data.check_weights, self.base))]
        yield from inputs
        if any(finding.status == "FAIL" for _, finding in inputs):
            yield "study", Finding("note", "It is planned once the above is mended.")
        else:
            yield from (("study", finding) for finding in guarded(self._study))
        yield from self._machine(settings.compute.device)

    def _settings(self) -> Iterator[Finding]:
        given = self.base | {
            key: value for key, value in self.config.items() if key not in (*PATHS, "labels")
        }
        yield Finding("ok", f"Preset {load_settings(given).preset}.")
        self.base = given

    def _path(self, key: str, check: Callable[[Settings], Iterator[Finding]]) -> Iterator[Finding]:
        try:
            yield from check(load_settings(self.base | self._given(key)))
        except UserError as error:
            remedy = f"Set it with `--config {key}=PATH`; docs/data.md says what it takes."
            yield Finding("FAIL", str(error).removeprefix(f"{key}: "), remedy)

    def _given(self, key: str) -> dict[str, Any]:
        """A path, with those that it cannot be read without: either table may give the classes."""
        keys = [key, "labels", "split"] if key == "meshes" else [key]
        return {key: self.config.get(key) for key in keys}

    def _study(self) -> Iterator[Finding]:
        """Plans it, and builds a few of its objects."""
        found = forecast(self.targets, self.config, ["shard"], self.profiles)
        self.estimates = estimates = list(found.values())
        yield Finding("ok", f"{len(estimates):,} jobs are left.")
        # What ails the RGB views is for the check of Blender to say.
        for problem in {e.problem for e in estimates if e.problem and e.work.subject != "rgb"}:
            remedy = "If the meshes are at fault, check that their download is whole."
            yield Finding("FAIL", f"Building a few objects failed: {problem}", remedy)
        settings = load_settings(self.config)
        if settings.shared_dataset and any(e.job.kind == "shard" for e in estimates):
            yield from data.check_writable("shared_dataset", settings.shared_dataset)
        for folder, need in disk_needs(estimates, settings).items():
            free = free_bytes(folder)
            text = f"At least {as_size(need)} are needed at {folder}, and {as_size(free)} are free."
            remedy = "Free space, choose another folder, or set compute.checkpoints to scored."
            yield Finding("ok", text) if need <= free else Finding("FAIL", text, remedy)

    def _machine(self, device: str) -> Iterator[tuple[str, Finding]]:
        renders = self.estimates is None or any(e.work.subject == "rgb" for e in self.estimates)
        for finding in guarded(partial(check_blender, device), "FAIL" if renders else "note"):
            yield "Blender", finding
        slurm, on_cluster = list(guarded(check_slurm, "note")), False
        if answers := any(finding.status == "ok" for finding in slurm):
            with suppress(UserError):
                on_cluster = bool(gpu_partitions())
        gpus = guarded(partial(check_gpus, device, on_cluster=on_cluster))
        yield from (("GPU", finding) for finding in gpus)
        yield from (("SLURM", finding) for finding in slurm)
        pending = (estimate.job for estimate in self.estimates or ())
        requests = {
            job.rule: dict(job.resources) for job in pending if job.kind and not job.is_local
        }
        if answers and requests:
            jobs = guarded(partial(check_jobs, requests), "FAIL" if self.profiles else "note")
            yield from (("SLURM", finding) for finding in jobs)
        # Inside an allocation, this machine is the compute node.
        if on_cluster and device != "cpu" and "SLURM_JOB_ID" not in os.environ:
            nodes = guarded(partial(check_node_gpus, requests, device), "note")
            yield from (("GPU", finding) for finding in nodes)
