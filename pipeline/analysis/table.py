"""The table of scores, and the matrices and the summary that come from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.analysis.moments import taught_exposures
from pipeline.analysis.transfer import ScoreMatrix, class_mean
from pipeline.errors import UserError
from pipeline.experiments.metrics import Metric, metric_named
from pipeline.experiments.runs import Run
from pipeline.experiments.scenarios import Scenario
from pipeline.settings.scoring import UserMetric
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, current_names, read_scores
from pipeline.store.tables import unguarded, write_csv

COLUMNS = ["run", "seed", "exposure", "class", "metric", "value", "n"]
SUMMARY = {
    "final": ScoreMatrix.final,
    "bwt": ScoreMatrix.backward_transfer,
    "fwt": ScoreMatrix.forward_transfer,
    "average": ScoreMatrix.average,
    "forgetting": ScoreMatrix.forgetting,
}


@dataclass(frozen=True)
class SeedScores:
    """All that one seed of a run scored. Only the table is kept; items are read when asked for."""

    run: Run
    seed: int
    scenario: Scenario
    files: Sequence[Path]
    are_views: bool = False
    """Whether items are renders, with the ids `<object>/<view>`."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """This seed's rows of scores.csv."""
        items, results = self._read()
        classes = pd.Index([item.class_name for item in items], name="class")
        parts = []
        for metric in {name for scores in results for name in scores.values}:
            groups = self._wide(classes, results, metric).groupby("class")
            means, counts = (
                each.stack(future_stack=True) for each in (groups.mean(), groups.count())
            )
            parts.append(pd.DataFrame({"metric": metric, "value": means, "n": counts}))
        table = pd.concat(parts).query("n > 0").reset_index()
        table = table.assign(run=self.run.name, seed=self.seed)[COLUMNS]
        return table.sort_values(["exposure", "class", "metric"], ignore_index=True)

    @cached_property
    def metrics(self) -> list[str]:
        return sorted(self.table["metric"].unique())

    def by_class(self, metric: Metric) -> ScoreMatrix:
        self._require(metric)
        rows = self.table[self.table["metric"] == metric.name]
        return self._matrix(rows.pivot(index="class", columns="exposure", values="value"), metric)

    def by_item(self, metric: Metric) -> ScoreMatrix:
        """For intervals, whose items must be independent: see `_by_object` and `over_items`."""
        self._require(metric)
        items, results = self._read()
        rows = pd.MultiIndex.from_tuples(items, names=["class", "id"])
        values = self._wide(rows, results, metric.name)
        if controls := [r.blind[metric.name] for r in results if metric.name in r.blind]:
            values["blind"] = pd.DataFrame(np.transpose(controls), rows, dtype=float).mean(axis=1)
        if self.are_views:
            values = _by_object(values)
        if self.run.schedule.domains:  # There `class` is a domain, and `id` is `<class>/<id>`.
            ids = values.index.get_level_values("id")
            values = values.set_index(ids.str.split("/").str[0].rename("stratum"), append=True)
        return self._matrix(values, metric, values.get("blind"))

    def _require(self, metric: Metric) -> None:
        if metric.name not in self.metrics:
            raise UserError(
                f"{self.run.name} has no '{metric.name}', only {', '.join(self.metrics)}"
            )

    def _read(self) -> tuple[list[Item], list[Scores]]:
        parts = [read_scores(path) for path in self.files]
        return parts[0][0], [scores for _, results in parts for scores in results]

    def _wide(self, rows: pd.Index, results: Sequence[Scores], metric: str) -> pd.DataFrame:
        columns = {r.exposure: r.values[metric] for r in results if metric in r.values}
        return pd.DataFrame(columns, rows, dtype=float).rename_axis(columns="exposure")

    def _matrix(
        self, values: pd.DataFrame, metric: Metric, blind: pd.Series | None = None
    ) -> ScoreMatrix:
        exposures = self.scenario.scored_exposures
        values = values.reindex(columns=range(len(exposures) + 1))
        return ScoreMatrix(values, exposures, taught_exposures(self.scenario), metric, blind)


def _by_object(views: pd.DataFrame) -> pd.DataFrame:
    """An object's views as one item, which weighs as much, so that no class's mean changes."""
    objects = views.rename(lambda id: id.rpartition("/")[0], axis=0, level="id")
    sums = objects.groupby(["class", "id"]).sum(min_count=1)
    weights = sums.groupby("class").count() / views.groupby("class").count()
    return sums.mul(weights, axis=0, level="class")


def summary(seeds: Iterable[SeedScores], own: Mapping[str, UserMetric]) -> pd.DataFrame:
    """The rows of summary.csv. Each key that any run sweeps is a further column."""
    rows, swept = [], dict[str, object]()
    for seed in seeds:
        values = {key: str(value) for key, value in seed.run.swept}
        swept |= values
        for name in seed.metrics:
            matrix = seed.by_class(metric_named(name, own))
            numbers = {column: class_mean(measure(matrix)) for column, measure in SUMMARY.items()}
            rows.append(
                values | {"run": seed.run.name, "seed": seed.seed, "metric": name} | numbers
            )
    return pd.DataFrame(rows, columns=["run", "seed", "metric", *SUMMARY, *swept])


def write_tables(folder: Path, seeds: Sequence[SeedScores], own: Mapping[str, UserMetric]) -> None:
    """scores.csv and summary.csv."""
    rows = (row for seed in seeds for row in seed.table.itertuples(index=False, name=None))
    write_csv(folder / "scores.csv", COLUMNS, rows)
    write_frame(folder / "summary.csv", summary(seeds, own))


def write_frame(path: Path, table: pd.DataFrame) -> None:
    write_csv(path, list(table), table.itertuples(index=False, name=None))


def load_scores(results: Path | str) -> pd.DataFrame:
    """A results folder's scores: a row for each run, seed, exposure, class and metric.

    `value` is the mean over the class's `n` scored items. Exposure 0 is the untrained model.
    """
    path = Path(results).expanduser() / "scores.csv"
    if not path.is_file():
        raise UserError(f"{path.parent} has no scores.csv; build a figure there first")
    # A class may well be called 03001627, or "null".
    text = dict.fromkeys(["run", "class", "metric"], unguarded)
    table = pd.read_csv(path, converters=text, keep_default_na=False, na_values={"value": ""})
    for run, metrics in table.groupby("run")["metric"]:
        names = current_names(path.parent, run, metrics.unique())
        table.loc[metrics.index, "metric"] = metrics.map(names)
    return table
