"""A run's test inputs, cameras and schedule as plain files."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.errors import UserError
from pipeline.exchange.problem import HEADER, Problem, read_header
from pipeline.progress import progress
from pipeline.store.atomic import write_text, writing
from pipeline.store.objects import Item
from pipeline.store.tables import write_csv

INPUTS = ("depth", "normals", "rgba", "background", "cloud", "pose")
"""Of a task's sample. The rest is the truth."""


def export(problem: Problem, folder: Path) -> None:
    """Into a new folder, or over an export of the same problem."""
    if folder.exists() and any(folder.iterdir()):
        is_ours = (folder / HEADER).exists()
        if not is_ours or read_header(folder)["fingerprint"] != problem.header["fingerprint"]:
            held = "the export of other inputs" if is_ours else "other files"
            raise UserError(f"{folder} holds {held}; name a new folder")
    write_text(folder / HEADER, json.dumps(problem.header, indent=2, ensure_ascii=False))
    write_text(folder / "README.md", Path(__file__).with_name("README.md").read_text("utf-8"))
    named = list(zip(problem.items, problem.names, strict=True))
    for item, name in progress(named, len(named), "inputs"):
        _write_input(problem, item, folder / "inputs" / name)
    train = {name: problem.task.data.items(name, "train") for name in problem.seeds[0].classes}
    taught = (
        (seed.seed, number, *item)
        for seed in problem.seeds
        for number, classes in enumerate(seed.exposures, 1)
        for name in classes
        for item in seed.scenario.part(train[name], number)
    )
    write_csv(folder / "train.csv", ("seed", "exposure", "class", "id"), taught)
    rows = (
        (seed.seed, n, *item, f"inputs/{name}.npz", f"{problem.prediction(seed.seed, n, row)}.ply")
        for seed in problem.seeds
        for n in range(len(seed.exposures) + 1)
        for row, (item, name) in enumerate(named)
    )
    columns = "seed", "exposure", "class", "id", "input", "prediction"
    write_csv(folder / "predictions.csv", columns, rows)


def _write_input(problem: Problem, item: Item, stem: Path) -> None:
    sample = problem.task.sample(item, None)
    arrays = {name: sample[name] for name in INPUTS if name in sample}
    if "cloud" in arrays:
        arrays["cloud"] = arrays["cloud"].astype("f4") @ arrays["pose"].T
    with writing(stem.with_suffix(".npz")) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **arrays)
    if "rgba" in arrays:
        picture, render = Image.fromarray(arrays["background"]), Image.fromarray(arrays["rgba"])
        picture.paste(render, mask=render)
        with writing(stem.with_suffix(".png")) as scratch:
            picture.save(scratch)
