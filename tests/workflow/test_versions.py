"""A cached file's name stands for its content, from one release to the next.

A small study runs every stage, and `data/stages.json` holds the name of each file with a few
statistics of its numbers. If they change under the same name, raise the stage's entry in
`VERSIONS`. A new name makes every user rebuild the file, so it must be deliberate: accept it by
running this test with CSHAPES_RECORD=1.
"""

import json
import os
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from pipeline.corpus import builtin
from pipeline.corpus.builtin.writer import write_object
from pipeline.settings.fingerprint import VERSIONS
from pipeline.store.checkpoints import load_checkpoint

RECORD = Path(__file__).with_name("data") / "stages.json"
RUNS = {
    "shapes": ["sdfnet-vc-2.5d-single", "convoccnet-vc-points-single", "pixelsdf-vc-2.5d-single"],
    "maps": ["uresnet-silhouette-single"],
    "labels": ["classifier-single-e2eil-4"],
}
TOLERANCES = {"rgb": 5e-3, "train": 2e-3, "evaluate": 0.02, "analyse": 0.02, "figure": 0.02}
"""Other processors round otherwise, which training and meshing magnify. The rest get 1e-4."""


def statistics(values):
    """The last tells a change of order too."""
    values = np.nan_to_num(np.asarray(values, float).ravel())
    wave = np.cos(np.arange(len(values)) * 0.37)
    return [round(float(v), 6) for v in (values.mean(), values.std(), (values * wave).mean())]


def numbers_in(file):
    """Statistics by the part of the file."""
    if file.suffix == ".pt":
        start, end = file.with_name("exposure-0.pt"), load_checkpoint(file)["network"]
        start = load_checkpoint(start)["network"] if start.exists() else dict.fromkeys(end, 0)
        moved = [float((end[name].float() - 1.0 * start[name]).abs().mean()) for name in end]
        return {"moved": statistics(np.log1p(moved))}
    if file.suffix != ".h5":
        found = re.findall(r"-?\d+\.\d+(?:e-?\d+)?(?!\w)", file.read_text())
        return {"numbers": statistics(np.tanh(np.array(found or [0], float)))}
    with h5py.File(file, locking=False) as stored:
        group = stored["exposures/2"] if "exposures" in stored else stored
        arrays = {name: group[name][:] for name in group if group[name].dtype.kind in "fub"}
    return {k: statistics(a / 255 if a.dtype == np.uint8 else a) for k, a in arrays.items()}


def write_inputs(shop):
    ring = [(0, 0), (1, 0), (1, 1), (0.8, 1), (0.8, 0.2), (0.2, 0.2), (0.2, 1), (0, 1)]
    corners = "".join(f"{x} {y} {z}\n" for z in (0, 0.3) for x, y in ring)
    faces = "8 7 6 5 4 3 2 1 0\n8 8 9 10 11 12 13 14 15\n"
    shop.write("meshes/bars/train/concave.off", f"OFF\n16 2 0\n{corners}{faces}")
    shop.box("bars/test/plain", 0.5, 0.3)
    painted = shop.box("tiles/train/painted", 0.2, 0.8)
    painted.write_text(f"mtllib painted.mtl\nusemtl m\n{painted.read_text()}")
    shop.write("meshes/tiles/train/painted.mtl", "newmtl m\nKd 0.7 0.3 0.1\n")
    header = "ply\nformat ascii 1.0\nelement vertex 4\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 4\nproperty list uchar int vertex_indices\nend_header\n"
    body = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n"
    shop.write("meshes/tiles/test/corner.ply", header + body)
    rng = np.random.default_rng(0)
    for name in "abcd":
        for number, split in enumerate(("train", "train", "train", "test")):
            file = shop.write(f"images/{split}/{name}/{number}.bmp", "")
            Image.fromarray(rng.integers(256, size=(40, 36, 3), dtype=np.uint8)).save(file)
    figures = {name: {"curves": {run: run for run in runs}} for name, runs in RUNS.items()}
    figures["shapes"]["metrics"] = ["fscore@20"]
    shop.configure(
        figures=figures,
        sdfnet={},
        images="images",
        compute={"precision": "float32", "device": "cpu"},
    )


def outputs(shop):
    """Each file's stage and statistics, by its name."""
    plan = shop.plan()
    run_seeds = plan.run_seeds(plan.runs[run] for runs in RUNS.values() for run in runs)
    files = {shard: plan.datasets.stage_of(shard) for shard in plan.datasets.members}
    files |= {
        plan.datasets.backgrounds: "backgrounds",
        plan.datasets.image_sets["images"]: "images",
    }
    files |= {run_seed.all_checkpoints[-1]: "train" for run_seed in run_seeds}
    files |= {run_seed.all_scores[-1]: "evaluate" for run_seed in run_seeds}
    analyses = [plan.analysis_file(a, 0) for a in plan.context[run_seeds[0].run]]
    files |= dict.fromkeys(analyses, "analyse")
    shop.run("dataset", *RUNS, *(f"results/{file}" for file in analyses))
    found = {file: [stage, numbers_in(plan.root / file)] for file, stage in files.items()}
    for name in RUNS:
        table = numbers_in(plan.root / f"figures/{name}.csv")
        found[plan.figure_stamp(plan.study.figures[name])] = ["figure", table]
    for synset in builtin.SYNSETS:
        write_object(shop.folder / "builtin" / synset, synset, "sample")
    meshes = [numbers_in(file)["numbers"] for file in sorted(shop.folder.glob("builtin/**/*.obj"))]
    found[f"builtin-{builtin.VERSION}"] = ["corpus", {"meshes": statistics(meshes)}]
    return found


def test_no_stage_writes_other_numbers_under_an_old_name(empty_workshop, monkeypatch):
    write_inputs(empty_workshop)
    monkeypatch.chdir(empty_workshop.folder)
    found, recorded = outputs(empty_workshop), json.loads(RECORD.read_text())
    assert {stage for stage, _ in found.values()} == VERSIONS.keys() - {"weights"}  # a copy
    for name in sorted(found.keys() & recorded.keys()):
        (stage, now), (_, then) = found[name], recorded[name]
        close = {part: pytest.approx(then[part], abs=TOLERANCES.get(stage, 1e-4)) for part in then}
        assert now == close, f"{name} has changed: raise the version of the stage '{stage}'"
    if os.getenv("CSHAPES_RECORD"):
        lines = [
            f"{json.dumps(name)}: {json.dumps(recorded.get(name, found[name]))}" for name in found
        ]
        RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        assert found.keys() == recorded.keys(), "if these new names are meant, set CSHAPES_RECORD=1"
