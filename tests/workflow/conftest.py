import shutil

import numpy as np
import pytest
import trimesh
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
