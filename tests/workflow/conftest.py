import csv
import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import trimesh
import yaml
from PIL import Image

from pipeline.workflow.jobs.runner import run_job
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan


class Boxes:
    """A tiny study whose jobs tests call one by one. Its folders give the split."""

    def __init__(self, folder):
        self.folder = folder
        self.config = {
            "preset": "test",
            "meshes": folder / "meshes",
            "images": folder / "images",
            "results": folder / "results",
            "shape_experiments": {"classes_per_exposure": 1, "class_order": ["bars", "tiles"]},
        }

    def add(self, name, split, id, height):
        (self.folder / "meshes" / name / split).mkdir(parents=True, exist_ok=True)
        box = trimesh.creation.box((1, height, len(name) / 10))
        box.export(self.folder / "meshes" / name / split / f"{id}.obj")

    def plan(self, **changes):
        return Plan(Study.scan(self.config | changes))

    def built(self, **changes):
        """The plan, with its sketches and SDF samples."""
        plan = self.plan(**changes)
        for shard in plan.datasets.files(["sketch", "sdf"]):
            if not (plan.root / shard).exists():
                run_job(plan, "shard", shard, 1, stage=plan.datasets.stage_of(shard))
        return plan

    @staticmethod
    def job(kind, plan, run_seed, last):
        """Train or evaluate one exposure range."""
        output = run_seed.checkpoint(last) if kind == "train" else run_seed.scores(last)
        run_job(plan, kind, output, 1, run=run_seed.run.name, seed=run_seed.seed, last=last)


@pytest.fixture(scope="session")
def first_boxes(tmp_path_factory):
    boxes, rng = Boxes(tmp_path_factory.mktemp("boxes")), np.random.default_rng(0)
    for name in ("bars", "tiles"):
        for number, split in enumerate(("train", "train", "val", "test")):
            boxes.add(name, split, f"{name}{number}", 0.2 + number / 10)
    for name in "abcd":
        for number, split in enumerate(["train"] * 6 + ["test"] * 2):
            (boxes.folder / "images" / split / name).mkdir(parents=True, exist_ok=True)
            picture = Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8))
            picture.save(boxes.folder / "images" / split / name / f"{number}.png")
    boxes.built()
    return boxes


@pytest.fixture
def boxes(first_boxes, tmp_path):
    """A copy of its own for each test."""
    return Boxes(shutil.copytree(first_boxes.folder, tmp_path / "boxes"))


class Workshop:
    """A user's folder, in which real commands run on a few boxes."""

    CONFIG = """
        preset: test
        meshes: meshes
        results: results
        sdf: {samples: 256, surface_points: 300, resolution: 32}
        scoring: {samples: 300, resolution: 4, thresholds: [20]}
        shape_experiments: {classes_per_exposure: 1, class_order: [bars, tiles]}
        pointnet: {epochs: 2, learning_rate: 0.05}
        sdfnet: {epochs: 2, learning_rate: 0.05}
        figures: {clouds: {curves: {A: sdfnet-vc-points-single}, metrics: [fscore@20]}}
    """

    def __init__(self, folder, server):
        self.folder, self.results, self._server = folder, folder / "results", server

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return self.folder / name

    def box(self, name, height, depth):
        corners = itertools.product((0, 1), (0, height), (0, depth))
        sides = ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")
        lines = [f"v {x:.3f} {y:.3f} {z:.3f}" for x, y, z in corners] + [f"f {s}" for s in sides]
        return self.write(f"meshes/{name}.obj", "\n".join(lines))

    def configure(self, **changes):
        self.write("config.yaml", yaml.safe_dump(yaml.safe_load(self.CONFIG) | changes))

    def cshapes(self, *words, ok=True, **faults):
        """What the command prints. `ok=None` accepts any end."""
        with tempfile.NamedTemporaryFile("r") as output:
            request = [str(self.folder), list(map(str, words)), output.name, faults]
            print(json.dumps(request), file=self._server.stdin, flush=True)
            status, text = int(self._server.stdout.readline()), output.read()
        assert ok in (None, status == 0), text
        return text

    def run(self, *words, **options):
        return self.cshapes("run", "--cores", "1", *words, **options)

    def jobs(self, *words, **options):
        """How many jobs of each rule ran, or would."""
        output = self.run("--verbose", *words, **options)
        return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.M))

    def plan(self):
        """For a test that works in this folder."""
        return Plan(Study.scan(yaml.safe_load((self.folder / "config.yaml").read_text())))

    def rows(self, name):
        with (self.results / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def files(self, results="results"):
        """Every file's bytes."""
        root = self.folder / results
        return {str(f.relative_to(root)): f.read_bytes() for f in root.rglob("*") if f.is_file()}

    def shown(self, results="results"):
        hidden = ("cache/", "logs/", ".journals/", "outdated/")
        return {
            name: data for name, data in self.files(results).items() if not name.startswith(hidden)
        }


@pytest.fixture(scope="session")
def warm_server():
    command = [sys.executable, "-P", "-W", "ignore", Path(__file__).with_name("warm.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        yield server


@pytest.fixture
def empty_workshop(tmp_path, warm_server):
    (tmp_path / "my study").mkdir()
    return Workshop(tmp_path / "my study", warm_server)


@pytest.fixture(scope="session")
def first_workshop(tmp_path_factory, warm_server):
    shop = Workshop(tmp_path_factory.mktemp("workshop"), warm_server)
    shop.configure()
    for name, depth in (("bars", 0.3), ("tiles", 0.8)):
        shop.box(f"{name}/train/{name}0", 0.2, depth)
        shop.box(f"{name}/test/{name}1", 0.5, depth)
    shop.run("clouds", "table3")
    return shop


@pytest.fixture
def workshop(first_workshop, empty_workshop):
    """A copy, with new dates, of one in which `clouds` and `table3` have been made."""
    copy = partial(shutil.copytree, dirs_exist_ok=True, copy_function=shutil.copy)
    copy(first_workshop.folder, empty_workshop.folder)
    return empty_workshop
