import numpy as np
import pytest
import trimesh
from scipy.spatial.distance import cdist

from pipeline.analysis.retrieval import (
    describe_clouds,
    describe_renders,
    describe_sketches,
    nearest,
)
from pipeline.geometry.camera import sample_poses
from pipeline.render.sketch import render_sketches


def test_streaming_finds_what_the_whole_table_of_distances_does():
    rng = np.random.default_rng(0)
    queries, views = rng.random((30, 6)), rng.random((9, 4, 6))
    expected = [divmod(int(n), 4) for n in cdist(queries, views.reshape(-1, 6)).argmin(1)]
    assert [found[1:] for found in nearest(queries, enumerate(views))] == expected


@pytest.mark.parametrize("size", [24, 100])
@pytest.mark.parametrize("kind", ["2.5d", "rgb", "points"])
def test_a_slightly_smaller_shape_finds_its_like_in_the_same_pose(kind, size):
    rng = np.random.default_rng(0)
    poses = sample_poses(rng, 4)

    def describe(extents):
        box = trimesh.creation.box(extents)
        if kind == "points":
            points, _ = trimesh.sample.sample_surface(box, 1000, seed=int(rng.integers(99)))
            return describe_clouds(points @ poses.swapaxes(1, 2))
        sketch = render_sketches(box, poses, size)
        if kind == "2.5d":
            return describe_sketches(sketch["depth"], sketch["normals"])
        # Whatever colour lies under a transparent pixel must not count.
        rgba = rng.integers(256, size=(4, size, size, 4), dtype=np.uint8) * np.uint8([1, 1, 1, 0])
        rgba[sketch["silhouette"] > 0] = 200, 50, 50, 255
        return describe_renders(rgba)

    known = {"rod": (1, 0.2, 0.2), "slab": (1, 0.2, 0.7), "cube": (1, 1, 1)}
    found = nearest(describe((0.97, 0.19, 0.68)), ((k, describe(v)) for k, v in known.items()))
    assert [match[1:] for match in found] == [("slab", view) for view in range(4)]
