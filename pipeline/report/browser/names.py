"""What the page calls a run, and the group in which it lists it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.report.curves import INPUTS
from pipeline.settings.schema import Settings

MODELS = {
    "pixelsdf": "PixelSDF",
    "sdfnet": "SDFNet",
    "occnet": "OccNet",
    "convsdfnet": "ConvSDFNet",
    "convoccnet": "ConvOccNet",
    "autoencoder": "Autoencoder",
    "uresnet": "U-ResNet",
    "classifier": "Classifier",
    "nearest": "Nearest mean",
}
"""By the first word of a built-in run's name."""
METHODS = {"yass": "YASS", "icarl": "iCaRL", "e2eil": "E2EIL", "bic": "BiC"}
METHODS |= {"gdumb": "GDumb", "gsmart": "GSmart", "fine-tuning": "fine-tuned"}
SCHEDULES = {"repeated": "repeated exposures", "warm-start": "after batch training"}
OWN = "Your runs"
GROUPS = OWN, "Shape", "Depth", "Image", "Classifying"
"""How their names begin, in the order in which they are listed."""


class Name(NamedTuple):
    label: str
    group: str


def run_names(figures: Sequence[Figure], settings: Settings) -> dict[Run, Name]:
    """A user's run keeps the label of its first curve. No two runs get the same."""
    names: dict[Run, Name] = {}
    for curve in (curve for f in figures for panel in f.panels for curve in panel.curves):
        run = curve.run
        is_own = run.swept or run.name in settings.runs or _model(run) is None
        names.setdefault(run, Name(curve.label, OWN) if is_own else Name(_label(run), _group(run)))
    uses = Counter(name.label for name in names.values())
    return {
        run: Name(label if uses[label] == 1 else f"{label} ({run.name})", group)
        for run, (label, group) in sorted(names.items(), key=lambda pair: pair[1].group != OWN)
    }


def grouped(names: Mapping[Run, Name]) -> dict[str, list[Run]]:
    """Each group's runs by their labels, with 80 exemplars before 160."""

    def place(run: Run) -> tuple[object, ...]:
        label, group = names[run]
        padded = re.sub(r"(?<![.\d])\d+", lambda number: number[0].zfill(9), label.lower())
        return [*map(group.startswith, GROUPS)].index(True), group, padded

    ordered = groupby(sorted(names, key=place), lambda run: names[run].group)
    return {group: list(runs) for group, runs in ordered}


def _model(run: Run) -> str | None:
    return MODELS.get(run.name.partition("-")[0])


def _label(run: Run) -> str:
    """Such as "SDFNet VC, 2.5D, GDumb, core classes, 24 exemplars"."""
    model, schedule = _model(run), run.schedule
    if run.data == "objects" and run.target_stage == "sdf":
        parts = [f"{model} {run.frame.upper()}", INPUTS[run.input]]
    elif run.task == "frozen-features":
        parts = [f"{model} on {'shape' if run.features_of else 'ImageNet'} features"]
    else:
        parts = [f"{model}", " and ".join(run.outputs)]
    if run.method != "fine-tuning" or run.task == "classification":
        parts.append(METHODS.get(run.method, ""))
    parts += [
        "core classes" * (schedule.classes == "core" and schedule.kind != "repeated"),
        "fewer classes" * bool(schedule.at_most and schedule.kind == "batch"),
        "iNaturalist" * (run.data == "inaturalist"),
        SCHEDULES.get(schedule.kind, schedule.kind) * (schedule.kind != "single"),
        f"{run.exemplars} exemplars" * bool(run.exemplars),
        f"{run.exemplars_per_class} exemplars a class" * (run.method == "exemplars"),
    ]
    return ", ".join(filter(None, parts))


def _group(run: Run) -> str:
    if run.task == "image-autoencoder":
        return "Image autoencoding"
    if run.data != "objects":
        return "Classifying renders" if run.data == "renders" else "Classifying images"
    if run.target_stage == "sketch":
        return "Depth, normals and silhouettes"
    return f"Shape from {INPUTS[run.input]}"
