"""When a schedule teaches each class."""

from collections.abc import Sequence

from pipeline.experiments.runs import Run
from pipeline.experiments.schedules import Exposures
from pipeline.seeding import generator
from pipeline.store.objects import Item


def first_exposures(exposures: Exposures) -> dict[str, int]:
    """The exposure in which each class first appears."""
    return {
        name: number for number, names in reversed([*enumerate(exposures, 1)]) for name in names
    }


def taught_exposures(run: Run, exposures: Exposures) -> dict[str, int]:
    """The exposure by which all of each class's data have been taught once.

    That is its first, even if it returns. A stream deals a class out over several exposures, so
    there it is the last: what the class gains until then is learning, and no transfer.
    """
    if run.schedule.kind != "stream":
        return first_exposures(exposures)
    return {name: number for number, names in enumerate(exposures, 1) for name in names}


def blind_pairs(
    run: Run, exposures: Exposures, number: int, items: Sequence[Item]
) -> dict[int, int]:
    """For the row of each item whose class exposure `number` has just taught, another item's row.

    A batch run has none: no verdict is about it.
    """
    taught = taught_exposures(run, exposures) if len(exposures) > 1 else {}
    order = generator("blind").permutation(len(items)).tolist()
    if run.schedule.domains:  # another domain holds the very same object
        order = [row for row in order if taught.get(items[row].class_name) == number]
    partners = sorted(zip(order, [*order[1:], *order[:1]], strict=True))
    return {row: other for row, other in partners if taught.get(items[row].class_name) == number}
