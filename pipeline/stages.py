"""The three things that are made of each mesh file. Rules, commands and Python all call these.

Each imports its libraries when it is called, since a job needs only one stage's.
"""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.blender import import_blender, require_blender
from pipeline.corpus.views import object_poses
from pipeline.geometry.camera import intrinsics
from pipeline.geometry.support import support_points
from pipeline.seeding import generator
from pipeline.settings.corpus import CorpusSettings
from pipeline.settings.stages import RgbSettings, SdfSettings, ViewSettings
from pipeline.worker import Worker

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]
Name = tuple[str, str]
"""An object's class and id, from which its poses and all other randomness derive."""


def sketch_views(path: Path, name: Name, up: str, views: ViewSettings) -> Arrays:
    from pipeline.formats.mesh import load_mesh
    from pipeline.render.sketch import render_sketches

    poses = object_poses(*name, views.count)
    mesh, smooth = load_mesh(path, up=up), views.normals == "smooth"
    return render_sketches(mesh, poses, views.size, smooth=smooth) | {"poses": poses}


def rgb_views(
    path: Path,
    name: Name,
    up: str,
    views: ViewSettings,
    rgb: RgbSettings,
    device: str,
    threads: int,
) -> dict[str, Any]:
    """`rgba` and `poses`, and a `note` if a texture is missing. Call it through a Worker."""
    import_blender(one_thread=threads == 1)
    from pipeline.formats.mesh import load_model
    from pipeline.render.blender import render_rgb

    poses = object_poses(*name, views.count)
    model, rng = load_model(path, up=up), generator("rgb", *name)
    options: dict[str, Any] = dict(rgb, size=views.size, device=device, threads=threads)
    arrays = {"rgba": render_rgb(model, poses, rng, **options), "poses": poses}
    if not model.missing:
        return arrays
    more = f" and {len(model.missing) - 5} more" * (len(model.missing) > 5)
    return arrays | {"note": f"missing or unreadable: {', '.join(model.missing[:5])}{more}"}


def warm_up(rgb: RgbSettings, device: str, threads: int) -> None:
    """For a Worker's new child. On some GPUs, the first render takes minutes to compile."""
    import_blender(one_thread=threads == 1)
    from pipeline.formats.model import plain_model
    from pipeline.render.blender import choose_device, render_rgb

    if choose_device(device) == "GPU":
        triangle = plain_model(np.eye(3) / 2, np.array([[0, 1, 2]]))
        options: dict[str, Any] = dict(rgb, size=16, device=device, threads=threads)
        render_rgb(triangle, np.eye(3)[None], generator("rgb"), **options)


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
    arguments = Path(path), ("", str(seed)), up, ViewSettings.checked(count=views, size=size)
    require_blender()
    time_limit = CorpusSettings().time_limit * max(1, views * size**2 / (25 * 256**2))
    rendering = RgbSettings(), "auto", 0
    sketches = sketch_views(*arguments)  # first, so that a bad file waits for no GPU kernels
    with Worker(time_limit, 1, warm_up=(f"{__name__}:warm_up", *rendering)) as worker:
        colours = worker.call(f"{__name__}:rgb_views", *arguments, *rendering)
    if note := colours.pop("note", None):
        log.warning("%s: %s", path, note)
    return colours | sketches | {"intrinsics": intrinsics(size)}
