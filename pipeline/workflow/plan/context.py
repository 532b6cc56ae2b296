"""The jobs that set scores in context: a ceiling above them, and baselines that learn nothing.

None depends on a network or a seed, so all runs that pose the same problem share the jobs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pipeline.experiments.figures import NO_LEARNING, Analysis, ContextKind, Figure
from pipeline.experiments.runs import Run
from pipeline.settings.fingerprint import VERSIONS, fingerprint
from pipeline.workflow.plan.run_seeds import RunSeed

CLASSES_PER_CEILING = 8
"""Of one job. A retrieval is never divided, since each part would read every training view."""


def analyses(run_seeds: Sequence[RunSeed]) -> dict[Run, list[Analysis]]:
    """Those of each run that has any. A job scores all that any of its runs does."""
    sharing = defaultdict(list)
    for run_seed in run_seeds:
        for kind in kinds(run_seed.run):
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


def kinds(run: Run) -> list[ContextKind]:
    """Only runs that predict shapes, depth or normals from the dataset's own views have any."""
    if run.data != "objects" or run.schedule.domains:
        return []
    if run.target_stage == "sketch":
        return ["constant"] if {"depth", "normals"} & {*run.outputs} else []
    return ["ceiling", "retrieval"] if run.input == "rgb" else ["ceiling", "retrieval", "visible"]


def drawn_in(figure: Figure, every: Mapping[Run, Sequence[Analysis]]) -> list[Analysis]:
    """The scores of no learning that stand beside a figure's curves."""
    runs = figure.runs if figure.shows_no_learning else []
    return list(dict.fromkeys(a for r in runs for a in every.get(r, ()) if a.kind in NO_LEARNING))


def map_size(run_seed: RunSeed) -> int:
    """Pixels a side at which a run's depth and normals are scored."""
    encoder = run_seed.run.encoder
    return encoder.input_size if encoder else run_seed.datasets.study.settings.views.size


def cloud_size(run: Run) -> int:
    """Points in a run's input, if that is a point cloud."""
    return getattr(run.recipe, "cloud", 0) if run.input == "points" else 0


def predicted_points(run: Run) -> int:
    """Points in a run's output, or 0 if that is meshed."""
    return cloud_size(run) if run.outputs == ("points",) else 0


def inputs(analysis: Analysis, run_seed: RunSeed) -> list[str]:
    datasets = run_seed.datasets
    if analysis.kind != "ceiling":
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
    # Figures wait for these two, and must not wait for the classes of other figures.
    if kind == "visible":
        return run.frame, run.input, cloud_size(run), *sorted(run_seed.scored.items())
    if kind == "constant":
        return map_size(run_seed), run.input, *run_seed.classes, *sorted(run_seed.scored.items())
    return run.frame, run.input, cloud_size(run), *run_seed.classes


def _classes(analysis: Analysis, run_seed: RunSeed) -> list[str]:
    searched = run_seed.classes if analysis.kind in ("retrieval", "constant") else []
    return sorted({*dict(analysis.scored), *searched})
