"""Checks of Blender and of the GPUs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
import trimesh

from pipeline.blender import require_blender
from pipeline.commands.doctor.findings import Finding, Status
from pipeline.errors import UserError
from pipeline.learning.cuda import check_gpu
from pipeline.settings.stages import RgbSettings, ViewSettings
from pipeline.worker import Worker
from pipeline.workflow.engine.gpus import visible_gpus

RENDER_TIME_LIMIT = 600
"""Cycles may first compile its GPU kernels, which takes minutes."""


def check_blender(device: str) -> Iterator[Finding]:
    """Render a box as a job would, in a child process."""
    require_blender()
    gpus = device != "cpu" and visible_gpus()
    with tempfile.TemporaryDirectory() as folder, Worker(RENDER_TIME_LIMIT, 2) as worker:
        box, device = Path(folder, "box.obj"), "auto" if gpus else "cpu"
        trimesh.creation.box().export(box)
        options = ViewSettings(count=1, size=32), RgbSettings(), device, 1
        views = worker.call("pipeline.stages:rgb_views", box, ("", ""), "y", *options)
        used = worker.call("pipeline.render.blender:choose_device", device)
    if not views["rgba"][0, 16, 16].all():
        raise UserError("Cycles rendered a box, and the picture is blank. Install bpy again.")
    yield Finding("ok", f"Cycles rendered a test view on the {used}.")
    if gpus and used == "CPU":
        yield Finding(
            "note",
            "Cycles finds no CUDA GPU, although nvidia-smi shows one.",
            "Update the NVIDIA driver, or render with `--set-resources rgb_views:gpu=0`.",
        )


def check_gpus(device: str, *, on_cluster: bool) -> Iterator[Finding]:
    """`on_cluster` says that jobs could get GPUs from SLURM instead."""
    gpus = visible_gpus()
    status: Status = "FAIL" if device == "cuda" else "note"
    if device == "cpu":
        yield Finding("ok", "compute.device is cpu, so none is used.")
    elif gpus or torch.cuda.is_available():
        try:
            yield Finding("ok", f"torch computes on the {check_gpu()}.")
        except UserError as error:  # Under `auto` too, jobs here would be given this GPU.
            yield Finding("note" if on_cluster else "FAIL", str(error))
    elif on_cluster:
        yield Finding("ok", "None on this machine, but the cluster has some.")
    else:
        yield Finding(
            status,
            "None found. CPUs suffice for the demo, but not for the paper preset.",
            "If there is one, check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
            + " Or set compute.device to auto." * (device == "cuda"),
        )
