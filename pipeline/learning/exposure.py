"""One increment of data, as a method is given it."""

from dataclasses import dataclass

from pipeline.store.objects import Item


@dataclass(frozen=True)
class Exposure:
    """Number 0 stands for the untrained network, and teaches nothing."""

    number: int
    classes: tuple[str, ...]
    seen: tuple[str, ...]
    """Every class taught so far, these included, in order of arrival."""
    items: list[Item]
    """The training items."""

    @property
    def old(self) -> tuple[str, ...]:
        """The classes that were taught before, and are not taught now."""
        return tuple(name for name in self.seen if name not in self.classes)
