import numpy as np
import pytest
import trimesh

from pipeline.report.browser.small_meshes import simplified


def test_a_simplified_sphere_is_small_and_still_the_sphere():
    sphere = trimesh.creation.icosphere(5, radius=0.5)
    vertices, faces = simplified(sphere.vertices, sphere.faces, 1000)
    assert 500 < len(faces) <= 1000
    assert np.linalg.norm(vertices, axis=1) == pytest.approx(0.5, abs=0.005)
    assert trimesh.Trimesh(vertices, faces).volume == pytest.approx(np.pi / 6, rel=0.05)


def test_a_small_mesh_loses_only_its_doubled_faces():
    box = trimesh.creation.box((1, 0.5, 0.01))
    vertices, faces = simplified(box.vertices, np.vstack([box.faces, box.faces[:, ::-1]]), 1000)
    assert len(faces) == 12
    assert trimesh.Trimesh(vertices, faces).volume == pytest.approx(0.005)
