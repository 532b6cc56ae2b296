"""2.5D samples with SDF points: from shards, and from a file per view and map with gzip HDF5."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

from benchmarks.datasets import CLASS, dataset
from benchmarks.measuring import Bench, Result, compared, python_profile, target, timed
from pipeline.experiments.runs import PaperRuns
from pipeline.learning.data import Rng, Sample, TrainingBatches, stack
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.settings.load import load_settings
from pipeline.store.objects import Item, ObjectStore

BATCHES = 30
"""The heap grows during the first few, which a real run pays for only once."""


def measure(bench: Bench) -> list[Result]:
    settings, store = load_settings({"preset": "paper"}), dataset(bench, "paper")
    run, items = PaperRuns(settings).field("sdfnet", "2.5d", "single"), store.items(CLASS, "train")
    task, recipe = TASKS[run.task](run, store, [CLASS], settings.scoring), settings.sdfnet
    files = LooseFiles(store, items, bench.scratch / "loose", recipe.encoder.input_size)
    hardware = Hardware.choose(settings.compute.but(device="cpu"), threads=1)
    peer, ours = (
        TrainingBatches(sample, items * 64, 0, batch_size=recipe.batch_size, epochs=BATCHES)
        for sample in (files.sample, task.sample)
    )
    times = []
    for step in range(BATCHES + 1):
        reading, batch = timed(_loaded, ours, step)
        preparing, _ = timed(task.prepare, hardware.send(batch))
        times.append((timed(_loaded, peer, step)[0], reading, reading + preparing))
    usual, reading, whole = np.median(times[1:], axis=0) / recipe.batch_size
    stored = sum((store.root / f"{stage}.h5").stat().st_size for stage in store.stages)
    size = stored / len(items) / 1e6
    profile = partial(python_profile, lambda: task.prepare(hardware.send(_loaded(ours, 0))))
    return [
        compared("Loading a sample, up to the network's input", usual, whole, 12, profile),
        compared("The part of that which a GPU leaves to the host", usual, reading),
        Result("An object on disk", "", f"{size:.1f} MB", "", target("4 MB", size <= 4)),
    ]


def _loaded(batches: TrainingBatches, step: int) -> Sample:
    return stack(batches[step].samples)


class LooseFiles:
    """The usual layout, holding the same views and points."""

    def __init__(self, store: ObjectStore, items: list[Item], root: Path, size: int) -> None:
        self.root, self.size, self.views = root, size, store.index.views
        for item in items:
            folder = root / item.id
            folder.mkdir(parents=True, exist_ok=True)
            for view in range(self.views):
                depth, normals = (store.read("sketch", item, n, view) for n in ("depth", "normals"))
                np.savez_compressed(folder / f"depth{view}.npz", depth=depth)
                colours = np.rint(127.5 * (normals + 1)).astype(np.uint8)
                Image.fromarray(colours).save(folder / f"normals{view}.png")
                Image.fromarray(depth > 0).convert("L").save(folder / f"silhouette{view}.png")
            np.save(folder / "poses.npy", store.read("sketch", item, "poses"))
            with h5py.File(folder / "sdf.h5", "w") as file:
                rows = np.column_stack([store.read("sdf", item, n) for n in ("points", "sdf")])
                file.create_dataset("samples", data=rows, compression="gzip")

    def sample(self, item: Item, rng: Rng) -> Sample:
        assert rng
        folder, view = self.root / item.id, rng.integers(self.views)
        with np.load(folder / f"depth{view}.npz") as file:
            depth = self._resized(Image.fromarray(file["depth"]))
        normals = self._resized(Image.open(folder / f"normals{view}.png")) / np.float32(255)
        mask = self._resized(Image.open(folder / f"silhouette{view}.png")) > 0
        maps = np.concatenate([normals.transpose(2, 0, 1), np.where(mask, depth, 10)[None]])
        with h5py.File(folder / "sdf.h5") as file:
            rows = file["samples"][:]
        rows, pose = rows[rng.integers(len(rows), size=2048)], np.load(folder / "poses.npy")[view]
        return {"input": maps, "points": rows[:, :3] @ pose.T, "sdf": rows[:, 3]}

    def _resized(self, image: Image.Image) -> np.ndarray:
        return np.asarray(image.resize((self.size, self.size), Image.Resampling.NEAREST))
