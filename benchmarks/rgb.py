"""RGB views beside stock Cycles, which gets the same surfaces, shaders and lights.

Stock means Blender's defaults, 25 samples and the whole frame. The truth is stock at 512 samples.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import Bench, Result, compared, duration, largest_shares, target, timed
from pipeline.corpus.views import object_poses
from pipeline.formats.mesh import load_model
from pipeline.geometry.camera import screen_box
from pipeline.render import blender, lighting
from pipeline.render.film import use_film
from pipeline.render.surface import prepare_surface
from pipeline.seeding import generator
from pipeline.settings.stages import RgbSettings, ViewSettings
from pipeline.stages import Name, rgb_views

VIEWS = ViewSettings()
STOCK_VIEWS, TRUE_VIEWS = 5, 2
"""How many of a mesh's views the peer renders, and how many of those are scored."""
SMALL = ViewSettings(count=16, size=64), RgbSettings(samples=16, denoise=False)


def measure(bench: Bench) -> list[Result]:
    objects = [(path, ("", str(number))) for number, path in enumerate(bench.meshes)]
    rgb_views(*objects[0], "y", VIEWS.but(count=1), RgbSettings(), "cpu", 1)  # loads the kernels
    rendered = [timed(rgb_views, *found, "y", VIEWS, RgbSettings(), "cpu", 1) for found in objects]
    small = [timed(rgb_views, *found, "y", *SMALL, "cpu", 1)[0] for found in objects]
    times, losses, outlines = [], [], []
    for found, (seconds, ours) in zip(objects, rendered, strict=True):
        peer_seconds, peer = timed(_stock, *found, STOCK_VIEWS, samples=25)
        truth = _stock(*found, TRUE_VIEWS, samples=512, is_truth=True)
        times.append((peer_seconds / STOCK_VIEWS, seconds / VIEWS.count))
        losses.append((_psnr(peer, truth), _psnr(ours["rgba"], truth)))
        outlines.append((_alpha_psnr(peer, truth), _alpha_psnr(ours["rgba"], truth)))
    worst = max(losses, key=lambda pair: pair[0] - pair[1])
    peer_time, our_time = np.mean(times, axis=0)
    return [
        compared("An RGB view", peer_time, our_time, 7, partial(_profile, *objects[0])),
        _quality("Its PSNR, mean", *np.mean(losses, axis=0)),
        _quality("Its PSNR, the mesh that loses most", *worst),
        _quality("The PSNR of its alpha, mean", *np.mean(outlines, axis=0)),
        Result(
            "An RGB view as in the demo", "", duration(sum(small) / len(small) / SMALL[0].count)
        ),
    ]


def _profile(path: Path, name: Name) -> str:
    """From renders that leave out one part after another."""
    blender.the_scene.cache_clear()  # The peer has changed its settings.
    raw = RgbSettings(denoise=False)
    bare = VIEWS.but(size=16), raw.but(samples=1)
    _, whole, noisy, fixed = (
        timed(rgb_views, path, name, "y", *settings, "cpu", 1)[0]
        for settings in (bare, (VIEWS, RgbSettings()), (VIEWS, raw), bare)
    )
    parts = {"paths": noisy - fixed, "denoising": whole - noisy, "reading and setting up": fixed}
    return largest_shares(parts.items())


def _quality(work: str, peer: float, ours: float) -> Result:
    wanted = target("-2 dB", ours >= peer - 2)
    return Result(work, f"{peer:.1f} dB", f"{ours:.1f} dB", f"{ours - peer:+.1f} dB", wanted)


def _psnr(views: np.ndarray, truth: np.ndarray) -> float:
    """Over the pixels that the object covers."""
    errors = (views[: len(truth)] / 255 - truth / 255)[truth[..., 3] == 255, :3]
    return -10 * np.log10(np.square(errors).mean())


def _alpha_psnr(views: np.ndarray, truth: np.ndarray) -> float:
    """Over the pixels that the object touches."""
    errors = (views[: len(truth)] / 255 - truth / 255)[truth[..., 3] > 0, 3]
    return -10 * np.log10(np.square(errors).mean())


def _stock(path: Path, name: Name, views: int, samples: int, is_truth: bool = False) -> np.ndarray:
    """The first of the views that `rgb_views` gives. The scene keeps the stock settings."""
    model, rng, scene = load_model(path), generator("rgb", *name), blender.the_scene()
    use_film(scene, False)
    scene.render.resolution_x = scene.render.resolution_y = VIEWS.size
    for settings in (scene.cycles, scene.world.cycles):
        for changed in list(settings.keys()):
            settings.property_unset(changed)
    scene.cycles.samples, scene.render.use_persistent_data = samples, False
    if is_truth:  # with other random numbers than the peer's, and no pixel stopped early
        scene.cycles.seed, scene.cycles.use_adaptive_sampling = 1, False
    images = np.zeros((views, VIEWS.size, VIEWS.size, 4), np.uint8)
    blender.add_object(scene, prepare_surface(model), lighting.sample_finish(rng))
    with tempfile.TemporaryDirectory() as folder:
        for image, pose in zip(images, object_poses(*name, views), strict=True):
            blender.place(scene, pose, lighting.sample_light(rng))
            box = (slice(0, VIEWS.size), slice(0, VIEWS.size))
            if is_truth:
                box = screen_box(np.asarray(model.mesh.vertices), pose, VIEWS.size, margin=8)
            image[box] = blender.render_box(scene, *box, Path(folder, "view.png"))
    blender.remove_object(scene)
    return images
