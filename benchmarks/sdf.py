"""SDF samples beside mesh-to-sdf, and their agreement with the authors' tool."""

import os
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import Bench, Result, compared, python_profile, target, timed
from pipeline import load_mesh, signed_distance
from pipeline.errors import UserError
from pipeline.geometry.conventions import SURFACE_LEVEL
from pipeline.settings.stages import SdfSettings
from pipeline.stages import sdf_samples


def measure(bench: Bench) -> list[Result]:
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    from mesh_to_sdf import mesh_to_sdf

    def peer(path: Path, points: np.ndarray) -> None:
        mesh_to_sdf(load_mesh(path), points)

    sample = partial(sdf_samples, name=("", ""), up="y", sdf=SdfSettings())
    sample(bench.meshes[0])  # imports what it needs
    times = []
    for path in bench.meshes:
        ours, arrays = timed(sample, path)
        times.append((timed(peer, path, arrays["points"])[0], ours))
    peers, ours = np.transpose(times)
    worst = np.argmin(peers / ours)
    of_all = partial(python_profile, lambda: [*map(sample, bench.meshes)])
    of_worst = partial(python_profile, sample, bench.meshes[worst])
    return [
        compared("SDF samples, a mesh", peers.mean(), ours.mean(), 40, of_all),
        compared("The mesh with the least gain", peers[worst], ours[worst], 25, of_worst),
        *(_agreement(bench.sdf_reference, bench.folder) if bench.sdf_reference else ()),
    ]


def _agreement(references: Path, shapenet: Path) -> list[Result]:
    scores = []
    for file in sorted(references.glob("*_*.npz")):
        mesh = load_mesh(shapenet.joinpath(*file.stem.split("_"), "models/model_normalized.obj"))
        with np.load(file) as reference:
            ours, theirs = signed_distance(mesh, reference["points"]), reference["sdf"]
        same_side = (ours <= SURFACE_LEVEL) == (theirs <= SURFACE_LEVEL)
        scores.append((same_side.mean(), abs(ours - theirs).mean()))
    if not scores:
        raise UserError(f"{references} has no <synset>_<id>.npz files")
    (mean, error), worst = np.mean(scores, axis=0), min(scores)[0]
    work = f"SDF on the authors' tool's side, {len(scores)} models"
    return [
        Result(work, "", "", f"{mean:.2%}", target("99.7%", mean >= 0.997)),
        Result("The same, worst model", "", "", f"{worst:.2%}", target("98%", worst >= 0.98)),
        Result(
            "SDF's mean absolute error", "", "", f"{error:.5f}", target("0.0003", error <= 3e-4)
        ),
    ]
