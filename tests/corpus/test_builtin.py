import subprocess
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from pipeline.corpus.builtin import SYNSETS, primitives
from pipeline.corpus.builtin.scenery import generate_background
from pipeline.corpus.builtin.writer import DESIGNS, write_object
from pipeline.errors import UserError
from pipeline.formats.mesh import load_mesh, load_model

OBJ = "models/model_normalized.obj"
COUNT = 12


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    folders = {synset: [root / synset / str(n) for n in range(COUNT)] for synset in SYNSETS}
    for synset in SYNSETS:
        for folder in folders[synset]:
            write_object(folder, synset, folder.name)
    return folders


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_every_class_has_a_design(tmp_path):
    assert tuple(DESIGNS) == SYNSETS
    assert len(SYNSETS) == 16
    with pytest.raises(UserError, match="no class"):
        write_object(tmp_path, "00000000", "0")


def test_the_class_list_imports_nothing_heavy():
    code = "import sys, pipeline.corpus.builtin; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("synset", SYNSETS)
def test_an_object_depends_on_its_class_and_id_alone(corpus, tmp_path, synset):
    write_object(tmp_path, synset, "3")
    assert contents(tmp_path) == contents(corpus[synset][3])


@pytest.mark.parametrize("synset", SYNSETS)
def test_objects_load_and_vary(corpus, synset):
    models = [load_model(folder / OBJ) for folder in corpus[synset]]
    for folder, model in zip(corpus[synset], models, strict=True):
        assert 40 <= len(model.mesh.faces) <= 1000
        textured = np.array([material.texture is not None for material in model.materials])
        assert textured.any() == (folder / "images/texture0.png").exists()
        assert (textured[model.face_materials] == np.isfinite(model.uv).all(axis=(1, 2))).all()
    assert np.ptp([model.mesh.extents for model in models], axis=0).max() > 0.08
    assert len({len(model.mesh.vertices) for model in models}) >= 3
    assert len({model.materials[0].colour for model in models}) == COUNT


@pytest.mark.parametrize(
    ("synset", "axis"), [("02958343", 2), ("04090263", 2), ("04256520", 0), ("02876657", 1)]
)
def test_a_class_is_aligned(corpus, synset, axis):
    assert {load_mesh(folder / OBJ).extents.argmax() for folder in corpus[synset]} == {axis}


@pytest.mark.parametrize("synset", ["03001627", "02691156"])
def test_backrests_and_fins_are_up_and_behind(corpus, synset):
    for folder in corpus[synset]:
        vertices = load_mesh(folder / OBJ).vertices
        assert vertices[vertices[:, 1].argmax(), 2] > 0


def test_objects_have_shapenets_defects(corpus):
    meshes = [load_mesh(folder / OBJ, normalise=False) for folder in corpus["03211117"]]
    doubled = [len(np.unique(np.sort(m.faces), axis=0)) * 2 == len(m.faces) for m in meshes]
    assert any(doubled) and not all(doubled)
    assert not any(mesh.is_watertight for mesh in meshes)
    assert max(np.abs(mesh.bounds.mean(axis=0)).max() for mesh in meshes) > 0.05
    assert [mesh.scale for mesh in meshes] == pytest.approx([1] * COUNT, abs=1e-5)


@pytest.mark.parametrize("synset", SYNSETS)
@given(st.integers(0, 2**32))
def test_no_part_floats(synset, seed):
    parts = [part.vertices for _, part in DESIGNS[synset](np.random.default_rng(seed))]
    lows = np.array([vertices.min(axis=0) for vertices in parts])
    highs = np.array([vertices.max(axis=0) for vertices in parts])
    gaps = (lows[:, None] - highs).max(axis=-1)
    assert connected_components(np.maximum(gaps, gaps.T) < 0.005)[0] == 1


@pytest.mark.parametrize(
    ("part", "volume"),
    [
        (primitives.box(1, (1, 3), 3), 6),
        (primitives.box((1, 2), 1, (1, 2)).leaning(30).at_corners(), 4),
        (primitives.slab(2, [(0, 0), (0, 1), (1, 0)]), 1),
        (primitives.rod((1, 1, 1), (1, 4, 5), 1, sides=4), 10),
        (primitives.lathe([(1, 0), (1, 3)], sides=4), 6),
        (primitives.tube([(3, 1, 0), (0, 1, 1)], sides=4), 6),
    ],
)
def test_primitives_are_closed_and_face_outwards(part, volume):
    mesh = trimesh.Trimesh(part.vertices, part.faces, process=False)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(volume)


@given(st.integers(0, 2**32), st.sampled_from([16, 64, 137]))
def test_backgrounds_are_seeded_and_cluttered(seed, size):
    image, same, other = (
        generate_background(np.random.default_rng(key), size) for key in (seed, seed, seed + 1)
    )
    assert (image.shape, image.dtype) == ((size, size, 3), np.uint8)
    np.testing.assert_array_equal(image, same)
    assert np.abs(image.astype(int) - other).mean() > 10
    assert image.std(axis=(0, 1)).mean() > 8
