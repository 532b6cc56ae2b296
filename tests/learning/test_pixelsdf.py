from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import UserError
from pipeline.geometry.camera import sample_poses
from pipeline.learning.data import stack
from pipeline.learning.hardware import Hardware
from pipeline.learning.networks.pixelsdf.cues import Sketch
from pipeline.learning.networks.pixelsdf.surface import RINGS, Surface, pixel_of
from pipeline.learning.networks.pixelsdf.symmetry import mirror_planes
from pipeline.prediction.shapes import predict
from pipeline.render.sketch import render_sketches

BALL = trimesh.creation.icosphere(5, radius=0.4)
RUN = "pixelsdf-vc-2.5d-single"


def sketches(mesh, poses, size=64):
    maps = render_sketches(mesh, np.asarray(poses), size)
    both = np.concatenate([maps["normals"], maps["depth"][..., None]], axis=-1, dtype="f4")
    return torch.from_numpy(both).permute(0, 3, 1, 2)


def beetle():
    """Symmetric about x = 0, and about no other plane."""
    balls = [
        (0, 0, -0.1, 0.3),
        (0, 0.2, 0.25, 0.17),
        (0.3, -0.15, 0.1, 0.16),
        (0.2, 0.25, -0.3, 0.1),
    ]
    return trimesh.util.concatenate(
        trimesh.creation.icosphere(3, radius).apply_translation([side * x, y, z])
        for x, y, z, radius in balls
        for side in {1, -1 if x else 1}
    )


def test_heights_above_a_ball_are_its_signed_distances():
    sketch = Sketch.of(sketches(BALL, [np.eye(3)]), planes=0)
    generator = torch.Generator().manual_seed(0)
    directions = torch.randn(1, 200, 3, generator=generator) + torch.tensor([0, 0, 6])
    distances = torch.linspace(-0.02, 0.02, 200)
    points = torch.nn.functional.normalize(directions, dim=-1) * (0.4 + distances[:, None])
    _, heights, _ = sketch.cues(sketch.images(points))
    torch.testing.assert_close(heights[0, 0], distances, atol=0.002, rtol=0)
    _, heights, _ = sketch.cues(sketch.images(-points))  # on the hidden side, through the origin
    torch.testing.assert_close(heights[0, 1], distances, atol=0.002, rtol=0)


def test_rings_around_one_pixel_are_squares_that_hold_its_plane():
    sketch = torch.zeros(1, 4, 16, 16)
    sketch[0, 2:, 8, 6] = torch.tensor([1, 2.5])
    surface = Surface.of(sketch)
    rows, columns = np.indices((16, 16))
    rings = np.maximum(abs(rows - 8), abs(columns - 6)).ravel()
    assert surface.outside[0].tolist() == rings.clip(max=RINGS + 1).tolist()
    assert surface.offset[0].tolist() == np.where(rings <= RINGS, 0.25, 0).tolist()


def test_the_plane_of_a_symmetric_object_is_found_from_most_views():
    poses = sample_poses(np.random.default_rng(0), 24)
    planes, _ = mirror_planes(Surface.of(sketches(beetle(), poses)), 3)
    cosines = (planes @ torch.from_numpy(poses[:, :, :1])).abs().amax((1, 2))
    assert (cosines > np.cos(np.radians(3))).float().mean() >= 0.75


def test_a_lopsided_object_fits_no_plane_as_well_as_a_symmetric_one():
    moved = beetle().apply_translation([0.15, 0, 0])
    (_, fit), (_, moved_fit) = (
        mirror_planes(Surface.of(sketches(mesh, [np.eye(3)])), 1) for mesh in (beetle(), moved)
    )
    assert fit > 0.7 > 0.4 > moved_fit


def test_the_far_side_of_a_ball_is_its_near_side_mirrored():
    sketch = Sketch.of(sketches(BALL, [np.eye(3)]), planes=0)
    covered, z = (values.view(64, 64)[32, 32] for values in sketch.maps()[8:10])
    assert covered == 1
    assert z / 4 == pytest.approx(-0.4, abs=0.003)


@pytest.mark.parametrize("stored", [24, 64])
def test_a_sketch_of_another_size_still_lies_on_its_surface(trainer_of, stored):
    box = trimesh.creation.box([2, 2, 0.2])
    tilted = trimesh.transformations.rotation_matrix(0.8, [1, 1, 0])[:3, :3]
    maps = render_sketches(box, tilted[None], stored)
    resized = trainer_of(RUN).task.input({k: torch.from_numpy(v) for k, v in maps.items()})
    middle = np.s_[:, 3, 10:22, 10:22]
    expected = sketches(box, [tilted], resized.shape[-1])
    torch.testing.assert_close(resized[middle], expected[middle], atol=5e-4, rtol=0)


@pytest.mark.parametrize("planes", [0, 3])
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 99), covered=st.sampled_from([0, 0.002, 0.5, 1]))
def test_any_sketch_gives_finite_cues(planes, seed, covered):
    generator = torch.Generator().manual_seed(seed)
    noise = torch.rand(2, 5, 16, 16, generator=generator)
    sketch = Sketch.of(noise[:, :4] * 3 * (noise[:, 4:] < covered), planes)
    cues, *_ = sketch.cues(sketch.images(torch.rand(2, 50, 3, generator=generator) * 1.7 - 0.85))
    maps = torch.stack(sketch.maps(), dim=1)
    assert (cues.shape[1], maps.shape[1]) == (Sketch.cue_count(planes), Sketch.channels(planes))
    assert cues.isfinite().all()
    assert maps.isfinite().all()


def test_training_prefers_far_samples_that_are_in_line_with_the_object(trainer_of):
    trainer = trainer_of(RUN)
    task, rng = trainer.task, np.random.default_rng(0)
    items = [item for name in task.labels for item in task.data.items(name, "train")]
    stored = Hardware().send(stack([task.sample(item, rng) for item in items]))
    chosen = task.prepare(stored)

    def share_in_line(points, sdf):
        depth = chosen["input"][:, 3].flatten(1).gather(1, pixel_of(points.permute(2, 0, 1), 32))
        return ((depth > 0) & (sdf > 0.1)).float().mean()

    everywhere = stored["points"] @ stored["pose"].mT
    assert chosen["sdf"].shape[1] == stored["sdf"].shape[1] / 8
    assert share_in_line(chosen["points"], chosen["sdf"]) > 3 * share_in_line(
        everywhere, stored["sdf"]
    )
    same = (chosen["points"][:, :, None] == everywhere[:, None]).all(-1).float().argmax(-1)
    assert torch.equal(stored["sdf"].gather(1, same), chosen["sdf"])


def test_a_checkpoint_predicts_a_ball_that_it_never_saw(trainer_of, tmp_path):
    trainer = trainer_of(RUN, epochs=80, learning_rate=0.01)
    trainer.advance()
    trainer.save(tmp_path / "1.pt")
    maps = render_sketches(BALL, np.eye(3)[None], 32)
    vertices = predict(tmp_path / "1.pt", {name: maps[name][0] for name in maps}).vertices
    front = vertices[vertices[:, 2] > 0.3]
    assert np.median(abs(np.linalg.norm(front, axis=1) - 0.4)) < 0.01


def test_the_object_centred_frame_is_refused(trainer_of):
    with pytest.raises(UserError, match="vc"):
        trainer_of(replace(trainer_of.runs[RUN], frame="oc"))
