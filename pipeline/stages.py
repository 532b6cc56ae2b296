"""The three things that are made of each mesh file. Rules, commands and Python all call these.

Each imports its libraries when it is called, since a job needs only one stage's.
"""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.corpus.views import object_poses
from pipeline.geometry.camera import intrinsics
from pipeline.geometry.support import support_points
from pipeline.render.threads import start_blender_on_one_thread
from pipeline.seeding import generator
from pipeline.settings.corpus import CorpusSettings
from pipeline.settings.stages import RgbSettings, SdfSettings, ViewSettings
from pipeline.worker import Worker

Arrays = dict[str, np.ndarray]
Name = tuple[str, str]
"""An object's class and id, from which its poses and all other randomness derive."""


def sketch_views(path: Path, name: Name, up: str, views: ViewSettings) -> Arrays:
    from pipeline.formats.mesh import load_mesh
    from pipeline.render.sketch import render_sketches

    poses = object_poses(*name, views.count)
    return render_sketches(load_mesh(path, up=up), poses, views.size) | {"poses": poses}


def rgb_views(
    path: Path,
    name: Name,
    up: str,
    views: ViewSettings,
    rgb: RgbSettings,
    device: str,
    threads: int,
) -> Arrays:
    """This imports bpy, so call it through a Worker."""
    if threads == 1:
        start_blender_on_one_thread()
    from pipeline.formats.mesh import load_model
    from pipeline.render.blender import render_rgb

    poses = object_poses(*name, views.count)
    model, rng = load_model(path, up=up), generator("rgb", *name)
    options: dict[str, Any] = dict(rgb, size=views.size, device=device, threads=threads)
    return {"rgba": render_rgb(model, poses, rng, **options), "poses": poses}


def sdf_samples(path: Path, name: Name, up: str, sdf: SdfSettings) -> Arrays:
    from pipeline.formats.mesh import load_mesh
    from pipeline.geometry.sampling import sample_shape

    support = support_points()
    probes = np.concatenate([support, support @ object_poses(*name, 1)[0]])
    mesh, rng = load_mesh(path, up=up), generator("sdf", *name)
    arrays = sample_shape(mesh, rng, probes=probes, **sdf.model_dump())
    arrays["support_oc"], arrays["support_vc"] = np.split(arrays.pop("probe_sdf"), 2)
    for key in ("surface_points", "surface_normals"):  # moves a point by 0.00013 at most
        arrays[key] = arrays[key].astype(np.float16)
    return arrays


def sample_sdf(
    path: Path | str, *, samples: int = 32_768, backend: str = "flood", up: str = "y", seed: int = 0
) -> Arrays:
    """The paper's `points` and `sdf`, `surface_points` and `surface_normals`, for a mesh file."""
    settings = SdfSettings.checked(samples=samples, backend=backend)
    arrays = sdf_samples(Path(path), ("", str(seed)), up, settings)
    names = ("points", "sdf", "surface_points", "surface_normals")
    return {name: arrays[name].astype(np.float32) for name in names}


def render_views(
    path: Path | str, *, views: int = 25, size: int = 256, up: str = "y", seed: int = 0
) -> Arrays:
    """`rgba`, `depth`, `normals`, `silhouette`, `poses` and `intrinsics` for a mesh file."""
    from pipeline.render.libraries import require_blender

    require_blender()
    arguments = Path(path), ("", str(seed)), up, ViewSettings.checked(count=views, size=size)
    sketches = sketch_views(*arguments)
    time_limit = CorpusSettings().time_limit * max(1, views * size**2 / (25 * 256**2))
    with Worker(time_limit, restart_after=1) as worker:
        colours = worker.call(f"{__name__}:rgb_views", *arguments, RgbSettings(), "auto", 0)
    return colours | sketches | {"intrinsics": intrinsics(size)}
