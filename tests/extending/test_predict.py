import h5py
import numpy as np
import pytest
import torch
import trimesh
from PIL import Image
from typer.testing import CliRunner

from pipeline import UserError, predict
from pipeline.cli import app
from pipeline.corpus.views import scored_view
from pipeline.prediction.photographs import read_photograph
from pipeline.store.checkpoints import load_checkpoint, save_checkpoint
from pipeline.store.scores import read_showcase
from pipeline.store.single_files import read_cloud, write_views

SKETCH, RGB, POINTS = (f"sdfnet-vc-{kind}-single" for kind in ("2.5d", "rgb", "points"))
GRID = {"resolution": 8, "refinements": 1}
CLOUD = np.random.default_rng(0).integers(-32, 32, (50, 3)) / 8


@pytest.fixture
def trained(plan_for):
    """A run's last checkpoint, and its showcase."""
    plan = plan_for()

    def find(name):
        run_seed = plan.run_seed(plan.runs[name], 0)
        last = len(run_seed.exposures)
        showcase = read_showcase(plan.root / run_seed.scores(last), last, "fscore@1")
        return plan.root / run_seed.checkpoint(last), showcase

    find.shard = lambda stage, item: plan.root / plan.datasets.index.shards[stage][item[0]][0]
    return find


@pytest.fixture
def solid(trained, tmp_path):
    """A checkpoint whose SDF is lowered until it is sure to have a surface."""

    def lowered(name, by=0.15, key="network"):
        content = load_checkpoint(trained(name)[0])
        bias = content["network"]["decoder.out.bias"] - by
        content[key] = content["network"] | {"decoder.out.bias": bias}
        save_checkpoint(path := tmp_path / f"{name}-{by}-{key}.pt", content)
        return path

    return lowered


@pytest.mark.parametrize(("name", "stage"), [(SKETCH, "sketch"), (RGB, "rgb"), (POINTS, "sdf")])
def test_a_stored_view_gives_the_evaluations_mesh(trained, name, stage, tmp_path):
    checkpoint, showcase = trained(name)
    item = max(showcase, key=lambda item: len(showcase[item][0][1]))
    (vertices, faces), _ = showcase[item]
    view = scored_view(*item, 3) if stage == "sdf" else None
    mesh = predict(checkpoint, trained.shard(stage, item), id=item.id, view=view, **GRID)
    assert np.array_equal(mesh.faces, faces)
    assert mesh.vertices == pytest.approx(vertices, abs=1e-3)


@pytest.mark.parametrize("suffix", ["obj", "PLY", "glb"])
def test_the_command_reads_rendered_views(trained, solid, tmp_path, suffix):
    checkpoint, item = solid(SKETCH), next(iter(trained(SKETCH)[1]))
    with h5py.File(shard := trained.shard("sketch", item), locking=False) as file:
        row = list(file["id"].asstr()).index(item.id)
        write_views(tmp_path / "a.h5", {name: file[name][row] for name in ("depth", "normals")})
    output = tmp_path / f"a.{suffix}"
    words = ["predict", checkpoint, tmp_path / "a.h5", "--view", 2, "-o", output]
    CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    expected = predict(checkpoint, shard, id=item.id, view=2)
    assert trimesh.load_mesh(output).volume == pytest.approx(expected.volume, rel=1e-5)


def test_a_cloud_keeps_its_units(solid, tmp_path):
    np.save(tmp_path / "m.npy", CLOUD)
    np.save(tmp_path / "mm.npy", 1000 * CLOUD + 5e6)
    small, large = (predict(solid(POINTS), tmp_path / f"{n}.npy", **GRID) for n in ("m", "mm"))
    assert large.vertices == pytest.approx(1000 * small.vertices + 5e6, abs=0.1)


def test_the_best_weights_are_used_and_an_empty_prediction_is_an_error(solid, tmp_path):
    Image.new("L", (3, 500), 90).save(tmp_path / "a.png")
    assert predict(solid(RGB, 100), tmp_path / "a.png", **GRID).volume > 0
    with pytest.raises(UserError, match="The prediction is empty"):
        predict(solid(RGB, -100, "best"), tmp_path / "a.png", **GRID)


def test_wrong_inputs_are_named(trained, tmp_path):
    checkpoint, showcase = trained(SKETCH)
    item = next(iter(showcase))
    shard, picture = trained.shard("sketch", item), tmp_path / "a.png"
    Image.new("RGBA", (9, 9)).save(picture)
    torch.save(torch.nn.Linear(1, 1), tmp_path / "other.pt")
    content = load_checkpoint(checkpoint)
    save_checkpoint(tmp_path / "maps.pt", content | {"run": content["run"] | {"outputs": []}})
    for arguments, options, message in [
        ((checkpoint, picture), {}, "needs depth and normals"),
        ((trained(RGB)[0], picture), {}, "wholly transparent"),
        ((trained(RGB)[0], shard), {}, "needs an image"),
        ((trained(RGB)[0], checkpoint), {}, "cannot be read as a picture"),
        ((checkpoint, shard), {}, "choose an object, as in --id"),
        ((checkpoint, shard), {"id": item.id + "x"}, f"nearest valid one is '{item.id}'"),
        ((checkpoint, shard), {"id": item.id, "view": 3}, "has views 0 to 2"),
        ((picture, checkpoint), {}, "is not a checkpoint"),
        ((tmp_path / "other.pt", shard), {}, "is not a checkpoint"),
        ((tmp_path / "maps.pt", shard), {}, "predicts no 3D shape"),
    ]:
        with pytest.raises(UserError, match=message):
            predict(*arguments, **options)


def test_a_checkpoints_own_model_runs_only_when_the_user_names_it(solid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theirs.py").write_text("open('ran', 'w').close()\nfrom pipeline import CloudField")
    content = load_checkpoint(solid(POINTS))
    content["run"]["task"] = "theirs:CloudField"
    save_checkpoint(tmp_path / "theirs.pt", content)
    np.save("a.npy", CLOUD)
    with pytest.raises(UserError, match="trust it, name it with --model"):
        predict("theirs.pt", "a.npy")
    assert not (tmp_path / "ran").exists()
    assert predict("theirs.pt", "a.npy", model="theirs:CloudField", **GRID).volume > 0
    assert (tmp_path / "ran").exists()


def test_every_way_to_save_a_picture_gives_the_same_square(tmp_path):
    grey = np.full((20, 60), 200, "u1")
    grey[5:9, :10] = grey[12:15, 50:] = 30  # at both far ends, where a crop would lose them
    plain, exif = Image.fromarray(grey), Image.Exif()
    exif[0x0112] = 6
    plain.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(grey.astype("u2") * 257).save(tmp_path / "deep.png")
    for mode in ("L", "LA", "P", "RGB", "RGBA"):
        plain.convert(mode).save(tmp_path / f"{mode}.png")
    expected = np.full((60, 60, 4), (200, 200, 200, 255))
    expected[20:40, :, :3] = grey[..., None]
    for path in tmp_path.iterdir():
        assert np.array_equal(read_photograph(path), expected), path.name


@pytest.mark.parametrize(
    ("canvas", "corner", "side"), [((500, 300), (7, 200), 100), ((130, 130), (37, 50), 130)]
)
def test_a_cut_out_is_framed_like_a_render_unless_it_is(tmp_path, canvas, corner, side):
    picture = Image.new("RGBA", canvas)
    picture.paste(Image.new("RGBA", (60, 30), "red"), corner)
    picture.save(tmp_path / "a.png")
    square = Image.fromarray(read_photograph(tmp_path / "a.png"))
    assert square.size == (side, side)
    assert square.getbbox() == ((20, 35, 80, 65) if side == 100 else (37, 50, 97, 80))


@pytest.mark.parametrize(
    ("header", "line", "mark"),
    [
        ("", "{} {}\t{}\n", "."),
        ("\ufeffx,y,z\r\n", "{},{},{},255\r\n", "."),
        ("50\n# scan\n", "{}, {}, {}\n", "."),
        ("x;y;z\n", "{};{};{}\n", ","),
    ],
)
def test_xyz_files_as_programs_save_them(tmp_path, header, line, mark):
    text = header + "".join(line.format(*point) for point in CLOUD).replace(".", mark)
    (tmp_path / "a.xyz").write_bytes(text.encode())
    assert np.array_equal(read_cloud(tmp_path / "a.xyz"), CLOUD)


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_ply_points(tmp_path, encoding):
    path = tmp_path / "a.ply"
    trimesh.PointCloud(CLOUD).export(path, encoding=encoding)
    assert np.array_equal(read_cloud(path), CLOUD)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UserError, match=r"truncated|damaged"):
        read_cloud(path)
    trimesh.creation.box().export(path, encoding=encoding)
    with pytest.raises(UserError, match="is a mesh"):
        read_cloud(path)
