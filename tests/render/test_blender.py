import importlib.util
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.ndimage import binary_dilation, binary_erosion, center_of_mass

from pipeline.errors import MeshError, TransientError, UserError
from pipeline.formats.colours import linear, srgb
from pipeline.formats.model import Material, Model, plain_model
from pipeline.geometry.camera import sample_poses
from pipeline.render.sketch import render_sketches
from pipeline.worker import Worker

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="bpy is not installed")

SIZE = 64
FRONT, BACK = np.eye(3)[None], np.diag([-1.0, 1, -1])[None]
RED, GREEN, BLUE = (0.8, 0.1, 0.1), (0.1, 0.8, 0.1), (0.1, 0.1, 0.8)
SQUARE = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])
FACES = np.array([[0, 1, 2], [0, 2, 3]])
INTERIOR = np.s_[17:47, 17:47]  # Of the square, seen from the front or the back.


@pytest.fixture(scope="module")
def render():
    with Worker(time_limit=120, restart_after=1000) as worker:

        def render(model, poses=FRONT, seed=0, **options):
            options = {"size": SIZE, "denoise": False, "device": "cpu", **options}
            rng = np.random.default_rng(seed)
            return worker.call("pipeline.render.blender:render_rgb", model, poses, rng, **options)

        yield render


def square(*materials, faces=FACES):
    """A square that faces +z, mapped over a whole texture. Each pair of faces has a material."""
    mesh = trimesh.Trimesh(SQUARE, faces, process=False)
    uv = (SQUARE[faces, :2] + 0.5).astype(np.float32)
    return Model(mesh, list(materials), np.arange(len(faces)) // 2 % len(materials), uv)


def texture_of(*rows, alpha=255):
    colours = np.kron(255 * srgb(rows), np.ones((16, 16, 1)))
    return np.dstack([colours, np.broadcast_to(alpha, colours.shape[:2])]).round().astype(np.uint8)


def hue(pixels):
    return pixels[..., :3].argmax(axis=-1)


@pytest.mark.parametrize(("size", "denoise"), [(64, False), (75, True)])
def test_alpha_is_aligned_with_the_silhouette(render, size, denoise):
    bar = trimesh.creation.box([1, 0.2, 0.3])
    mesh = bar + trimesh.creation.box([0.25, 0.4, 0.2]).apply_translation([0.35, 0.3, 0.2])
    poses = sample_poses(np.random.default_rng(0), 6)
    images = render(plain_model(mesh.vertices, mesh.faces), poses, size=size, denoise=denoise)
    assert (images.shape, images.dtype) == ((6, size, size, 4), np.uint8)
    silhouettes = render_sketches(mesh, poses, size)["silhouette"]
    for image, silhouette in zip(images, silhouettes, strict=True):
        alpha = image[..., 3]
        assert ((alpha > 127) != silhouette).sum() < 0.04 * silhouette.sum()
        assert np.allclose(center_of_mass(alpha), center_of_mass(silhouette), atol=0.25)
        assert (alpha[binary_erosion(silhouette, iterations=2)] > 250).all()
        assert not image[~binary_dilation(silhouette, iterations=4)].any()


def test_alpha_is_straight(render):
    (image,) = render(square(Material(RED)), samples=64)
    edge = (image[..., 3] > 30) & (image[..., 3] < 200)
    assert image[edge, 0].mean() == pytest.approx(image[INTERIOR][..., 0].mean(), rel=0.1)


def test_a_texture_is_upright_and_not_mirrored(render):
    (image,) = render(square(Material(texture=texture_of([RED, GREEN], [BLUE, RED]))))
    assert hue(image[[[22], [42]], [22, 42]]).tolist() == [[0, 1], [2, 0]]


def test_a_colour_looks_the_same_in_a_material_a_texture_or_the_corners(render):
    colour = r, g, b = tuple(linear([0.8, 0.4, 0.2]))
    plain = render(square(Material(colour))).astype(int)
    red, green, blue, _ = plain[0, 32, 32]
    assert red > green + 40 > blue + 60
    for model in (
        square(Material(BLUE, texture_of([colour]))),
        square(Material((r, 1, b), texture_of([(1, g, 1)]), tints=True)),
        replace(square(Material(BLUE)), colours=np.full((2, 3, 3), colour, dtype=np.float32)),
    ):
        assert np.abs(render(model) - plain).max() <= 2


def test_a_face_without_uv_shows_its_materials_colour(render):
    model = square(Material(BLUE, texture_of([RED])))
    model.uv[1] = np.nan
    (image,) = render(model)
    assert (hue(image[42, 42]), hue(image[22, 22])) == (0, 2)


def test_each_side_of_a_doubled_face_shows_its_own_material(render):
    doubled = square(Material(RED), Material(BLUE), faces=np.vstack([FACES, FACES[:, ::-1]]))
    for pose, colour in [(FRONT, RED), (BACK, BLUE)]:
        single = render(square(Material(colour)), pose)[0][INTERIOR].astype(int)
        assert np.abs(render(doubled, pose)[0][INTERIOR] - single).max() <= 12


@pytest.mark.parametrize("colours", [[RED], [BLUE, RED]])
def test_repeated_faces_do_not_speckle(render, colours):
    repeated = square(*map(Material, colours), faces=np.vstack([FACES, [[1, 2, 3], [1, 3, 0]]]))
    single = render(square(Material(RED)))[0][INTERIOR].astype(int)
    assert np.abs(render(repeated)[0][INTERIOR] - single).max() <= 12


@pytest.mark.parametrize(
    "material",
    [
        Material(GREEN, texture_of([(0, 0, 0)], alpha=0)),
        Material(RED, texture_of([(0, 0, 0), GREEN], alpha=np.repeat([0, 255], 16))),
    ],
)
def test_transparent_materials_stay_visible(render, material):
    pixels = render(square(material))[0][INTERIOR]
    assert (pixels[..., 3] == 255).all() and (pixels[..., 1] > 120).all()
    assert (hue(pixels) == 1).all()


def test_a_sphere_is_well_exposed_in_every_view(render):
    sphere = trimesh.creation.icosphere(2, 0.5)
    poses = sample_poses(np.random.default_rng(0), 8)
    images = render(plain_model(sphere.vertices, sphere.faces), poses, denoise=True)
    greys = [image[image[..., 3] == 255, 1] for image in images]
    assert all(grey.min() > 60 and 100 < np.median(grey) < 200 for grey in greys)
    assert np.ptp([np.median(grey) for grey in greys]) > 10


def test_a_coarse_sphere_is_shaded_like_a_fine_one(render):
    spheres = (trimesh.creation.icosphere(level, 0.5) for level in (2, 5))
    coarse, fine = (render(plain_model(s.vertices, s.faces), samples=64)[0] for s in spheres)
    assert np.abs(coarse.astype(int) - fine)[22:42, 22:42, :3].mean() < 1


def test_a_denoised_view_is_close_to_one_of_many_paths(render):
    """In colour, in sharpness and at the outline, on a texture that is half in shadow."""
    chequers = texture_of(*[[RED, GREEN] * 2, [GREEN, RED] * 2] * 2)
    model = square(Material(texture=chequers), faces=np.vstack([FACES, [[0, 1, 2]]]))
    model.mesh.vertices = np.vstack([SQUARE, [[-0.3, 0, 0.3], [0.3, 0.1, 0.3], [0, 0.4, 0.4]]])
    model.mesh.faces = np.vstack([FACES, [[4, 5, 6]]])
    pose = trimesh.transformations.euler_matrix(0.3, 0.4, 0.2)[None, :3, :3]
    truth, noisy, clean = (
        render(model, pose, **options)[0].astype(float)
        for options in ({"samples": 256}, {"samples": 10}, {"samples": 10, "denoise": True})
    )

    def error(image, pixels, channels):
        return np.sqrt(np.square(image - truth)[pixels][:, channels].mean())

    covered, touched = truth[..., 3] == 255, truth[..., 3] > 0
    assert error(clean, covered, np.s_[:3]) < 0.8 * error(noisy, covered, np.s_[:3])
    assert error(clean, touched, 3) < error(noisy, touched, 3)
    for pixels in (covered, touched & ~covered & (truth[..., 3] > 60)):
        assert clean[pixels].mean(axis=0) == pytest.approx(truth[pixels].mean(axis=0), rel=0.03)
    edges = [np.square(np.diff(image[INTERIOR], axis=0)).sum() for image in (clean, truth)]
    assert edges[0] == pytest.approx(edges[1], rel=0.15)


def test_a_mesh_of_many_faces_looks_the_same_as_an_instance(render):
    box = trimesh.creation.box([1, 0.6, 0.3])
    padded = np.vstack([box.faces, np.zeros((10_000, 3), int)])  # with faces of no area
    poses = sample_poses(np.random.default_rng(0), 3)
    plain, instanced = (
        render(plain_model(box.vertices, faces), poses, size=32) for faces in (box.faces, padded)
    )
    assert np.abs(plain.astype(int) - instanced).max() <= 1


def test_nothing_carries_over_from_one_object_to_the_next(render):
    models = [square(Material(texture=texture_of([colour]))) for colour in (RED, GREEN, BLUE)]
    first = [render(model, size=16) for model in models]
    assert [hue(images[0, 8, 8]) for images in first] == [0, 1, 2]
    for turn in range(30):
        assert np.array_equal(render(models[turn % 3], size=16), first[turn % 3])


def test_more_views_extend_fewer(render):
    model, poses = square(Material()), sample_poses(np.random.default_rng(0), 4)
    assert np.array_equal(render(model, poses[:2]), render(model, poses)[:2])


def test_an_unknown_device_is_refused(render):
    with pytest.raises(UserError, match="auto, cpu or cuda"):
        render(square(Material()), device="tpu")


@pytest.fixture
def with_a_gpu(tmp_path, monkeypatch):
    """A worker whose Blender believes that it has a GPU, and on it meets the given fault."""
    (tmp_path / "pretence.py").write_text(PRETENCE)
    monkeypatch.syspath_prepend(tmp_path)

    def worker(fault):
        warm_up = "pretence:warm_up", fault, str(tmp_path / "renders")
        return Worker(time_limit=120, restart_after=9, warm_up=warm_up)

    return worker


PRETENCE = """
import pathlib, types, bpy
from pipeline import stages
from pipeline.render import blender

def warm_up(fault, log):
    calls = []
    def render(**options):
        calls.append(blender.the_scene().cycles.device)
        pathlib.Path(log).write_text(" ".join(calls))
        if len(calls) == fault:
            raise RuntimeError("Error: System is out of GPU memory\\n")
        blender.the_scene().cycles.device = "CPU"
        bpy.ops.render.render(**options)
    ops = types.SimpleNamespace(render=types.SimpleNamespace(render=render))
    blender.bpy = types.SimpleNamespace(ops=ops, data=bpy.data, context=bpy.context, app=bpy.app)
    blender.choose_device = lambda device: "GPU"
    stages.warm_up(stages.RgbSettings(denoise=False), "cuda", 1)
"""
SMALL = "pipeline.render.blender:render_rgb", square(Material()), FRONT, np.random.default_rng(0)


def test_the_warm_up_renders_on_the_gpu_before_the_first_object(with_a_gpu, tmp_path):
    with with_a_gpu(fault=None) as worker:
        assert worker.call(*SMALL, size=8, denoise=False).any()
    assert (tmp_path / "renders").read_text() == "GPU GPU"


@pytest.mark.parametrize(("fault", "kind"), [(1, UserError), (2, TransientError)])
def test_a_fault_of_the_gpu_is_no_verdict_on_the_mesh(with_a_gpu, fault, kind):
    """In the warm-up it stops the job. Later, the object gets another try."""
    cause = "Cycles failed on the GPU: System is out of GPU memory"
    with with_a_gpu(fault) as worker, pytest.raises(UserError, match=cause) as caught:
        worker.call(*SMALL, size=8, denoise=False)
    assert type(caught.value) is kind


def test_without_a_gpu_cuda_is_an_error_and_auto_says_cpu(monkeypatch, capfd):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with Worker(time_limit=120, restart_after=10) as worker:
        with pytest.raises(UserError, match="no CUDA GPU") as caught:
            worker.call(*SMALL, size=8, device="cuda")
        assert not isinstance(caught.value, MeshError)
        worker.call(*SMALL, size=8, device="auto")
    printed = capfd.readouterr()
    assert "Rendering on the CPU" in printed.err and not printed.out
