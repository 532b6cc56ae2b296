import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import trimesh

from pipeline.geometry.camera import back_project


@pytest.fixture
def cshapes(tmp_path):
    """Runs the command beside a ball of radius 50 that lies far from the origin."""
    trimesh.creation.icosphere(4, 50).apply_translation((900, 0, 0)).export(tmp_path / "ball.obj")

    def run(line):
        command = [Path(sys.executable).with_name("cshapes"), *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_sdf_samples_and_given_points(cshapes, tmp_path):
    np.save(tmp_path / "p.npy", [[0, 0, 0], [0, 2, 0]])
    cshapes("sdf ball.obj -o given --points p.npy").check_returncode()
    assert np.load(tmp_path / "given")["sdf"] == pytest.approx([-0.5, 1.5], abs=0.002)

    cshapes("sdf ball.obj -o new/ball.npz").check_returncode()
    samples = np.load(tmp_path / "new/ball.npz")
    assert samples["points"].shape == (32_768, 3)
    assert np.abs(np.linalg.norm(samples["points"], axis=1) - 0.5 - samples["sdf"]).max() < 0.003

    trimesh.creation.icosphere(4, 0.503).export(tmp_path / "prediction.ply")
    assert json.loads(cshapes("score prediction.ply new/ball.npz").stdout)["fscore@1"] > 0.999


def test_render(cshapes, tmp_path):
    cshapes("render ball.obj -o ball.h5 --views 2 --size 48").check_returncode()
    with h5py.File(tmp_path / "ball.h5") as file:
        shapes = {name: array.shape for name, array in file.items()}
        points = back_project(file["depth"][1])[file["silhouette"][1]]
        assert file["rgba"][1, 24, 24, 3] == 255
    assert shapes == {
        "rgba": (2, 48, 48, 4),
        "depth": (2, 48, 48),
        "normals": (2, 48, 48, 3),
        "silhouette": (2, 48, 48),
        "poses": (2, 3, 3),
        "intrinsics": (3, 3),
    }
    assert np.linalg.norm(points, axis=1) == pytest.approx(0.5, abs=0.001)


def test_score_minds_the_size_unless_told_not_to(cshapes, tmp_path):
    trimesh.creation.icosphere(4, 47).apply_translation((900, 0, 0)).export(tmp_path / "small.stl")
    scores = json.loads(cshapes("score small.stl ball.obj").stdout)
    assert (scores["fscore@1"], scores["fscore@5"]) == (0, 1)
    assert scores["chamfer"] == pytest.approx(2 * 0.03, abs=0.001)
    assert scores["normal_consistency"] > 0.99
    assert scores["protocol"]["scaling"] == "truth"

    for radius in (1, 2):
        trimesh.creation.icosphere(4, radius).export(tmp_path / f"{radius}.off")
    assert json.loads(cshapes("score 1.off 2.off --scaling own").stdout)["fscore@1"] > 0.999


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sdf missing.obj -o out.npz", "missing.obj"),
        ("sdf ball.obj -o ball.obj", "would be overwritten"),
        ("sdf ball.obj -o .", "is a folder"),
        ("sdf ball.obj -o out.npz --points ball.obj", "not a NumPy file"),
        ("render empty.obj -o out.h5", "empty.obj: "),
        ("render ball.obj -o out.h5 --size 2", "size"),
        ("render ball.obj -o out.h5 --size 100000", "2048"),
        ("render ball.obj -o out.h5 --views 1000000000", "1000"),
        ("render ball.obj -o out.h5 --views 900 --size 2048", "the limit is 64 views"),
        ("render ball.obj -o out.h5 --veiws 2", "--views"),
        ("score ball.obj empty.obj", "empty.obj: "),
        ("score ball.obj", "truth"),
    ],
)
def test_an_error_is_a_line_that_names_its_cause(cshapes, tmp_path, line, cause):
    (tmp_path / "empty.obj").touch()
    done = cshapes(line)
    assert done.returncode != 0
    assert cause in done.stderr.lower() or cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_the_geometry_functions_import_neither_torch_nor_bpy():
    script = (
        "import sys\n"
        "from pipeline import load_mesh, signed_distance, extract_mesh, surface_scores\n"
        "import pipeline.workflow.engine.controller\n"
        "print(sorted({'torch', 'bpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
