"""The jobs that set shape scores in context: a ceiling above them and a baseline beside them.

Neither depends on a network or a seed, so all runs that pose the same problem share the jobs.
"""

from collections import defaultdict
from collections.abc import Sequence

from pipeline.experiments.figures import CONTEXT, Analysis
from pipeline.experiments.runs import Run
from pipeline.settings.fingerprint import VERSIONS, fingerprint
from pipeline.workflow.plan.run_seeds import RunSeed

CLASSES_PER_CEILING = 8
"""Of one job. A retrieval is never divided, since each part would read every training view."""


def analyses(run_seeds: Sequence[RunSeed]) -> dict[Run, list[Analysis]]:
    """Those of each run that predicts shapes from the dataset's own views.

    A job scores all that any of its runs does.
    """
    sharing = defaultdict(list)
    for run_seed in run_seeds:
        run = run_seed.run
        if run.data == "objects" and run.target_stage == "sdf" and not run.schedule.domains:
            for kind in CONTEXT:
                sharing[kind, _problem(kind, run_seed)].append(run_seed)
    found: dict[Run, list[Analysis]] = defaultdict(list)
    for (kind, _), group in sharing.items():
        limits = (pair for run_seed in group for pair in run_seed.scored.items())
        scored = list(dict(sorted(limits)).items())  # the largest limit of each class
        step = CLASSES_PER_CEILING if kind == "ceiling" else max(len(scored), 1)
        for start in range(0, len(scored), step):
            job = Analysis(kind, group[0].run, scored=tuple(scored[start : start + step]))  # type: ignore[arg-type]
            for run_seed in group:
                found[run_seed.run].append(job)
    return dict(found)


def cloud_size(run: Run) -> int:
    """Points in a run's input, if that is a point cloud."""
    return getattr(run.recipe, "cloud", 0) if run.input == "points" else 0


def predicted_points(run: Run) -> int:
    """Points in a run's output, or 0 if that is meshed."""
    return cloud_size(run) if run.outputs == ("points",) else 0


def inputs(analysis: Analysis, run_seed: RunSeed) -> list[str]:
    datasets = run_seed.datasets
    if analysis.kind == "retrieval":
        return datasets.files(run_seed.stages, _classes(analysis, run_seed))
    corpus = [datasets.builtin_corpus] if datasets.builtin_corpus else []
    return datasets.files(["sdf"], _classes(analysis, run_seed)) + corpus


def name(analysis: Analysis, run_seed: RunSeed) -> str:
    settings, run = run_seed.datasets.study.settings, run_seed.run
    protocol = {"split", "samples", "thresholds", "resolution", "refinements"}
    shaping = [
        VERSIONS["analyse"],
        VERSIONS["evaluate"],
        _problem(analysis.kind, run_seed),
        analysis.scored,
        inputs(analysis, run_seed),
        run_seed.datasets.split_stamp(_classes(analysis, run_seed)),
        settings.views.count,
        settings.scoring.model_dump(include=protocol),
    ]
    return f"{analysis.kind}-{run.frame}-{fingerprint(shaping)}"


def _problem(kind: str, run_seed: RunSeed) -> tuple[object, ...]:
    """All of a run that matters to the result."""
    run = run_seed.run
    if kind == "ceiling":
        return run.frame, predicted_points(run)
    return run.frame, run.input, cloud_size(run), *run_seed.classes


def _classes(analysis: Analysis, run_seed: RunSeed) -> list[str]:
    searched = run_seed.classes if analysis.kind == "retrieval" else []
    return sorted({*dict(analysis.scored), *searched})
