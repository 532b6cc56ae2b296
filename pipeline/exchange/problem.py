"""What a run is asked to predict, and how an exported folder names it."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.errors import UserError
from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics
from pipeline.geometry.conventions import MESHING_BOX
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.section import unknown
from pipeline.workflow.jobs.training import scored_items, start_task
from pipeline.workflow.plan.targets import Plan

HEADER = "export.json"
FORMAT = {"format": "export", "version": 1}


class Problem:
    """One run's test items and each seed's schedule."""

    def __init__(self, plan: Plan, run: str) -> None:
        if run not in plan.runs:
            raise UserError(unknown("run", run, plan.runs))
        self.plan, self.run = plan, plan.runs[run]
        if self.run.data != "objects" or self.run.target_stage != "sdf":
            raise UserError(f"{run} predicts no 3D shape, so it cannot be exported")
        if self.run.schedule.domains:
            raise UserError(f"{run} is scored by domain, which an export cannot express")
        self.seeds = plan.run_seeds([self.run])
        self.task = start_task(plan, self.seeds[0])
        self.items = scored_items(self.seeds[0], self.task)

    @cached_property
    def names(self) -> list[str]:
        """For each item's files. The number keeps them apart, whatever an id is made of."""
        texts = (re.sub(r"[^\w-]", "_", "-".join(item), flags=re.ASCII) for item in self.items)
        return [f"{row:05}-{text[:100]}" for row, text in enumerate(texts)]

    def prediction(self, seed: int, exposure: int, row: int) -> str:
        """Within the folder, and less the suffix."""
        return f"{exposure_folder(seed, exposure)}/{self.names[row]}"

    @cached_property
    def header(self) -> dict[str, Any]:
        settings, first = self.plan.study.settings, self.seeds[0]
        meshing = {"resolution", "refinements", "occupancy_level"}
        schedules = {str(seed.seed): list(map(list, seed.exposures)) for seed in self.seeds}
        cloud = getattr(self.run.recipe, "cloud", 0)
        inputs = self.items, first.data_files(list(first.scored)), cloud
        return FORMAT | {
            "run": self.run.name,
            "input": self.run.input,
            "frame": self.run.frame,
            "split": settings.scoring.split,
            "camera": {
                "size": settings.views.size,
                "intrinsics": intrinsics(settings.views.size).tolist(),
                "distance": CAMERA_DISTANCE,
            },
            "box": MESHING_BOX,
            "meshing": settings.scoring.model_dump(include=meshing),
            "exposures": schedules,
            "fingerprint": fingerprint(inputs, schedules, self.run.input, self.run.frame),
        }


def exposure_folder(seed: int, exposure: int) -> str:
    return f"predictions/seed{seed}/exposure{exposure}"


def read_header(folder: Path) -> dict[str, Any]:
    try:
        header = json.loads((folder / HEADER).read_bytes())
    except (FileNotFoundError, ValueError):
        header = None
    if not (isinstance(header, dict) and header.items() >= FORMAT.items()):
        raise UserError(f"{folder} has no {HEADER} that `cshapes export` wrote")
    return header
