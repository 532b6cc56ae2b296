"""Which classes are scored at which exposure, where `scoring.every` leaves some out."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from pipeline.analysis.moments import first_exposures, taught_exposures
from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.experiments.scenarios import Scenario
from pipeline.settings.scoring import Every, ScoringSettings

Coverage = dict[int, set[str]]
"""The classes that are scored, by exposure."""


def taught_and_seen(scenario: Scenario, every: Every) -> Coverage:
    """Each class when it is taught; and all seen classes every so often, and at the end."""
    exposures = scenario.scored_exposures
    cells: Coverage = {number: set() for number in range(len(exposures) + 1)}
    for name, number in taught_exposures(scenario).items():
        cells[number].add(name)
    stops, seen = _stops(len(exposures), every), set[str]()
    for number, classes in enumerate(exposures, 1):
        seen.update(classes)
        # Where no class is left behind yet, a mean over some would pass for one over all.
        if number in stops or seen <= cells[number].union(classes):
            cells[number] |= seen
    return cells


def coverage(
    run: Run,
    scenario: Scenario,
    held_out: Collection[str],
    scoring: ScoringSettings,
    figures: Iterable[Figure],
) -> Coverage | None:
    """Those cells, with what verdicts and the run's figures read too. None means all cells.

    Only shapes cost enough to be worth leaving out.
    """
    is_named = any(fnmatchcase(run.name, name) for name in scoring.at_every_exposure)
    if scoring.every == 1 or is_named or (run.data, run.target_stage) != ("objects", "sdf"):
        return None
    uses = {
        use
        for figure in figures
        for panel in figure.panels
        if any(curve.run.name == run.name for curve in panel.curves)
        for use in (figure.layout, panel.over)
    }
    if "classes" in uses:
        return None
    cells, last = taught_and_seen(scenario, scoring.every), len(scenario.exposures)
    first, plotted = first_exposures(scenario.scored_exposures), _stops(last, scoring.every)
    plotted.append(min(1, last))
    for number in (0, *plotted) if "future" in uses else (0,):
        cells[number].update(first)
    for number in (0, (last + 1) // 2, *plotted):  # Fig. 2 also shows the middle one
        cells[number].update(held_out)
    if uses & {"shift-table", "future"}:  # for forward transfer
        for name, number in first.items():
            cells[number - 1].add(name)
    return cells


def _stops(last: int, every: Every) -> list[int]:
    return [last] if every == "last" else [*range(every, last, every), last]
