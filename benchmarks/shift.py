"""Section 6's analysis at the paper's size.

Thirteen classes of 1000 shapes and 800 views of 256 pixels are stored as shards. The time is that
of reading them and computing the four shifts of Table 2.
"""

from pathlib import Path

import numpy as np
import trimesh

from benchmarks.measuring import Bench, Result, duration, target, timed
from pipeline.analysis.shift import SHAPES_PER_CLASS, VIEWS_PER_CLASS, class_outputs, mean_shift
from pipeline.corpus.views import object_poses
from pipeline.experiments.paper import paper_figures
from pipeline.render.sketch import render_sketches
from pipeline.settings.load import load_settings
from pipeline.store.objects import DatasetIndex, ObjectStore
from pipeline.store.shards import write_shard


def write_dataset(root: Path) -> DatasetIndex:
    rng, ids = np.random.default_rng(0), [str(n) for n in range(SHAPES_PER_CLASS)]
    names = [f"class{n}" for n in range(13)]
    for name in names:
        box = trimesh.creation.box(rng.uniform(0.2, 1, 3))
        views = render_sketches(box, object_poses(name, "", 50), 256)
        sketches = (
            {key: views[key][n % 50][None] for key in ("depth", "silhouette")}
            for n in range(VIEWS_PER_CLASS)
        )
        write_shard(root / f"sketch-{name}.h5", ids[:VIEWS_PER_CLASS], sketches, {})
        fields = ({f"support_{f}": rng.random(1000, "f4") for f in ("vc", "oc")} for _ in ids)
        write_shard(root / f"sdf-{name}.h5", ids, fields, {})
    shards = {s: {name: [f"{s}-{name}.h5"] for name in names} for s in ("sketch", "sdf")}
    return DatasetIndex(shards, dict.fromkeys(names, dict.fromkeys(ids, "train")), "", 1)


def measure(bench: Bench) -> list[Result]:
    root = bench.scratch / "shift"
    index = write_dataset(root)

    def shifts() -> None:
        for run in paper_figures(load_settings({"preset": "paper"}))["table2"].runs:
            store = ObjectStore(root, index, [run.target_stage])
            mean_shift([class_outputs(store, run, name) for name in index.splits])

    seconds, _ = timed(shifts)
    work, peer = "Table 2's distribution shifts", "45 min, as published"
    return [Result(work, peer, duration(seconds), "", target("1 min", seconds <= 60))]
