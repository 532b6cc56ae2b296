"""When a schedule teaches each class."""

from collections.abc import Sequence

from pipeline.experiments.scenarios import DomainScenario, Scenario
from pipeline.experiments.schedules import Exposures
from pipeline.seeding import generator
from pipeline.store.objects import Item


def first_exposures(exposures: Exposures) -> dict[str, int]:
    """The exposure in which each class first appears."""
    return {
        name: number for number, names in reversed([*enumerate(exposures, 1)]) for name in names
    }


def taught_exposures(scenario: Scenario) -> dict[str, int]:
    """The exposure that teaches each class: its first, even if it returns.

    A stream deals a class out over several exposures, so there it is the end of the class's turn.
    What the class gains until then is learning, and no transfer.
    """
    return first_exposures(scenario.scored_exposures) | scenario.turn_ends


def blind_pairs(scenario: Scenario, number: int, items: Sequence[Item]) -> dict[int, int]:
    """For the row of each item whose class exposure `number` has just taught, another item's row.

    A batch run has none: no verdict is about it.
    """
    taught = taught_exposures(scenario) if len(scenario.exposures) > 1 else {}
    is_new = [taught.get(scenario.scored_as(item).class_name) == number for item in items]
    order = generator("blind").permutation(len(items)).tolist()
    if isinstance(scenario, DomainScenario):  # another domain holds the very same object
        order = [row for row in order if is_new[row]]
    partners = sorted(zip(order, [*order[1:], *order[:1]], strict=True))
    return {row: other for row, other in partners if is_new[row]}
