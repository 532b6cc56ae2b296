"""Another codebase's predictions, scored by the code that scores a study's own."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from trimesh import Trimesh

from pipeline.analysis.comparison import Entry, compare
from pipeline.analysis.moments import blind_pairs
from pipeline.analysis.shapes import score_shape, user_shape_scores
from pipeline.analysis.table import SeedScores, write_tables
from pipeline.errors import MeshError, UserError
from pipeline.exchange.problem import Problem, exposure_folder, read_header
from pipeline.experiments.metrics import metric_named
from pipeline.formats.kinds import MESH_SUFFIXES
from pipeline.progress import progress
from pipeline.store.scores import Scores, write_scores
from pipeline.store.single_files import read_cloud, read_surface
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

Files = dict[int, list[Path]]
"""By exposure, each item's prediction."""


def score_folder(plan: Plan, folder: Path) -> pd.DataFrame:
    """Write the folder's scores.csv and summary.csv, and give the headline with its intervals."""
    header, settings = read_header(folder), plan.study.settings
    problem = Problem(plan, header["run"])
    if header["fingerprint"] != problem.header["fingerprint"]:
        raise UserError(f"{folder} was exported with other settings or data; give the same again")
    given = [s for s in problem.seeds if (folder / exposure_folder(s.seed, 0)).parent.exists()]
    found = [(seed, _find(problem, folder, seed)) for seed in given or problem.seeds[:1]]
    run, seeds = replace(problem.run, name=folder.resolve().name, swept=()), []
    with TemporaryDirectory() as scratch:
        for seed, files in found:
            path = Path(scratch, f"{seed.seed}.h5")
            results = [_score(problem, seed, number, paths) for number, paths in files.items()]
            _drop_what_clouds_lack(results)
            write_scores(path, problem.items, results, "")
            seeds.append(SeedScores(run, seed.seed, seed.scenario, [path]))
        write_tables(folder, seeds, settings.metrics)
        headline = metric_named(settings.scoring.headline, {})
        matrices = [seed.by_item(headline) for seed in seeds]
    entry = Entry(run.name, run, matrices, plan.study.lacks_alignment_for([run]))
    return compare([entry], held_out=run.scores_held_out)


def _find(problem: Problem, folder: Path, seed: RunSeed) -> Files:
    """Of the last exposure alone, or of all. A gap would quietly change what BWT means."""
    last = len(seed.exposures)
    given = {n for n in range(last) if (folder / exposure_folder(seed.seed, n)).exists()}
    wanted = [*given & {0}, *range(1 if given - {0} else last, last + 1)]
    files, missing = dict[int, list[Path]](), list[str]()
    for number in wanted:
        there = _by_stem(folder / exposure_folder(seed.seed, number))
        files[number] = [there[name] for name in problem.names if name in there]
        rows = (row for row, name in enumerate(problem.names) if name not in there)
        missing += [problem.prediction(seed.seed, number, row) for row in rows]
    if missing:
        more = f", and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise UserError(
            f"the prediction {folder / missing[0]}.ply is missing{more}; "
            "an empty file stands for no surface"
        )
    return files


def _by_stem(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() in (*MESH_SUFFIXES, ".npy"):
            if path.stem in found:
                raise UserError(f"{found[path.stem]} and {path.name} are two answers to one input")
            found[path.stem] = path
    return found


def _score(problem: Problem, seed: RunSeed, number: int, paths: list[Path]) -> Scores:
    task, items, final = problem.task, problem.items, number == len(seed.exposures)

    def score(row: int, other: int) -> dict[str, float]:
        pose, shape = task.sample(items[row], None)["pose"], _read(paths[other])
        scores = score_shape(task.data, task.scoring, final, items[row], pose, shape)
        return scores | user_shape_scores(
            task.data, task.scoring, seed.metrics, items[row], pose, shape
        )

    def columns(pairs: Mapping[int, int]) -> dict[str, np.ndarray]:
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            rows = pool.map(score, pairs, pairs.values())
            label = f"seed {seed.seed}, exposure {number}"
            table = pd.DataFrame([*progress(rows, len(pairs), label)], list(pairs))
        return {name: table[name].reindex(range(len(items))).to_numpy() for name in table}

    values = columns({row: row for row in range(len(items))})
    return Scores(number, values, blind=columns(blind_pairs(seed.scenario, number, items)))


def _drop_what_clouds_lack(results: list[Scores]) -> None:
    """Or the empty predictions among point clouds would be all that these metrics average."""
    for name in ("normal_consistency", "volume_iou"):
        if np.isnan(results[-1].values.get(name, np.nan)).any():
            for scores in results:
                scores.values.pop(name, None)


def _read(path: Path) -> Any:
    """A mesh, or (N, 3) points."""
    if not path.stat().st_size:
        return Trimesh()
    try:
        return read_surface(path)
    except MeshError as error:
        if path.suffix.lower() == ".ply":
            with suppress(UserError):
                return points if len(points := read_cloud(path)) else Trimesh()
        raise UserError(f"{path}: {error}; an empty file stands for no surface") from None
