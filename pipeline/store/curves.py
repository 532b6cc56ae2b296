"""Curves that TensorBoard can show while a study runs."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tensorboard.summary import Writer

FOLDER = "logs/tensorboard"
Plot = Callable[[str, float, int], None]
"""Adds a point to a curve: its name, the value and the step."""


@contextmanager
def plotting(results: Path, run_seed: str) -> Iterator[Plot]:
    with closing(Writer(str(results / FOLDER / run_seed))) as writer:

        def plot(name: str, value: float, step: int) -> None:
            writer.add_scalar(name, value, step)
            writer.flush()

        yield plot
