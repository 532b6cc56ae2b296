"""A job's scores, set aside exposure by exposure until it has them all."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np

from pipeline.experiments.scenarios import Scenario
from pipeline.experiments.schedules import seen_by
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.trainer import Trainer
from pipeline.settings.scoring import ScoringSettings, UserMetric
from pipeline.store.curves import Plot
from pipeline.store.objects import Item
from pipeline.store.scores import read_scores, write_scores


class ScoreSheet:
    def __init__(
        self,
        folder: Path,
        items: list[Item],
        scenario: Scenario,
        plot: Plot = lambda name, value, step: None,
        own: Mapping[str, UserMetric] | None = None,
    ) -> None:
        self.folder, self.items, self.plot, self.own = folder, items, plot, own
        self.rows = [scenario.scored_as(item) for item in items]

    def has(self, exposure: int) -> bool:
        """Whether an earlier attempt scored this exposure, on the same items."""
        part = self._part(exposure)
        return part.exists() and read_scores(part)[0] == self.rows

    def add(
        self, trainer: Trainer, classes: Collection[str] | None = None, *, bare: bool = False
    ) -> None:
        """Score the trainer's current exposure, and plot the mean over the classes seen."""
        scores = score_exposure(trainer, self.items, self.own, classes=classes, bare=bare)
        names = np.array([name for name, _ in self.rows])
        write_scores(self._part(trainer.number), self.rows, [scores], "")
        seen = set(seen_by(trainer.scenario.scored_exposures, trainer.number))
        for metric, values in (
            scores.values.items() if seen and seen.issubset(classes or seen) else ()
        ):
            scored = [values[(names == name) & ~np.isnan(values)] for name in seen]
            if means := [each.mean() for each in scored if len(each)]:
                self.plot(f"score/{metric}", float(np.mean(means)), trainer.number)

    def write(self, path: Path, exposures: Iterable[int], scoring: ScoringSettings) -> None:
        parts = (read_scores(self._part(number), showcase=True)[1][0] for number in exposures)
        protocol = scoring.model_dump_json(exclude={"scaling", "every", "at_every_exposure"})
        write_scores(path, self.rows, parts, protocol)

    def _part(self, exposure: int) -> Path:
        return self.folder / f"scores-{exposure}.h5"
