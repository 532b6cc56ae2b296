"""Where a model's other files are looked for."""

import os

import pytest
from PIL import Image

from pipeline.formats.companions import files_read
from pipeline.formats.finding import Finder
from pipeline.formats.mesh import load_model

OBJ = "mtllib model.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n"


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(OBJ)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("oak.png", "meshes/Textures/OAK.png"),
        ("oak.png", "meshes/model.fbm/oak.png"),
        ("oak.png", "materials/textures/oak.png"),
        ("oak.png", "Wood Maps/2k/oak.png"),
        ("oak.png", "oak.png"),
        (r"D:\work\chair\dark\oak.png", "meshes/dark/oak.png"),
        ("/home/someone/chair/dark/oak.png", "maps/dark/oak.png"),
        ("../../../elsewhere/oak.png", "meshes/oak.png"),
    ],
)
def test_the_loader_reads_the_files_that_are_listed(tmp_path, name, place):
    write(
        tmp_path, "meshes/model.obj", "maps/light/oak.png" if "dark" in name else "other.png", place
    )
    (tmp_path / "meshes/model.mtl").write_text(f"newmtl a\nmap_Kd {name}\nbump other.png")
    Image.new("RGB", (1, 1), "red").save(tmp_path / place)
    model, listed = (
        load_model(tmp_path / "meshes/model.obj"),
        files_read(tmp_path / "meshes/model.obj"),
    )
    assert (model.materials[0].texture.tolist(), model.missing) == ([[[255, 0, 0, 255]]], ())
    assert [p.resolve() for p in listed.appearance] == [
        tmp_path / "meshes/model.mtl",
        tmp_path / place,
    ]


def test_an_absolute_path_that_exists_is_followed(tmp_path):
    write(tmp_path, "a/model.obj", "a/oak.png", "library/wood/oak.png")
    wanted = tmp_path / "library/wood/oak.png"
    assert Finder().find(tmp_path / "a", str(wanted)) == wanted


@pytest.mark.parametrize("home", ["a", "."])
@pytest.mark.parametrize("other", ["b/model.obj", "b/meshes/model.glb"])
def test_another_models_texture_is_never_borrowed(tmp_path, home, other):
    write(tmp_path / "chair", f"{home}/model.obj", other, "b/oak.png", "b/images/oak.png")
    assert Finder().find(tmp_path / "chair" / home, "oak.png") is None


def test_a_texture_that_turns_up_lands_in_a_searched_folder(tmp_path):
    write(tmp_path, "meshes/model.obj", "textures/other.png")
    (tmp_path / "meshes/model.mtl").write_text("newmtl a\nmap_Kd oak.png")
    os.utime(tmp_path / "textures", (0, 0))  # so that its listing is remembered
    assert tmp_path / "textures" in map(
        type(tmp_path).resolve, files_read(tmp_path / "meshes/model.obj").searched
    )
    write(tmp_path, "textures/OAK.PNG")
    assert files_read(tmp_path / "meshes/model.obj").appearance[-1].name == "OAK.PNG"
