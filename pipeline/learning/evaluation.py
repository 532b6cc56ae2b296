"""What a trainer scores on the test items, at the exposure that it has reached."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
import torch

from pipeline.analysis.moments import blind_pairs
from pipeline.experiments.schedules import seen_by
from pipeline.learning.tasks.base import Predictor
from pipeline.learning.trainer import Trainer
from pipeline.learning.user_metrics import user_scores
from pipeline.progress import progress
from pipeline.settings.scoring import UserMetric
from pipeline.store.objects import Item
from pipeline.store.scores import Scores


@torch.no_grad()
def score_exposure(
    trainer: Trainer,
    items: Sequence[Item],
    plugins: Mapping[str, UserMetric] | None = None,
    *,
    classes: Collection[str] | None = None,
    bare: bool = False,
) -> Scores:
    """Score the current exposure, and keep the shape of each class's first item.

    The classes that it has just taught are scored again from other items' inputs, which shows
    what a learner scores that knows only a mean. For a classifier of the classes seen, that is
    chance, and needs no measuring. `bare` leaves that out, and the slow metrics too.

    Given `classes`, only those are scored.
    """
    task, number = trainer.task, trainer.number
    seen = set(seen_by(trainer.exposures, number))
    everything = task.scores_future_classes or not seen
    rows = {row: row for row, item in enumerate(items) if everything or item.class_name in seen}
    if classes is not None:
        rows = {r: r for r in rows if trainer.scenario.scored_as(items[r]).class_name in classes}
    final = number == len(trainer.exposures) and not bare
    with trainer.as_scored():
        score = partial(_score, trainer, trainer.method.predictor(), items, plugins or {}, final)
        scores = score(rows)
        if task.scores_future_classes and not bare:
            scores.blind = score(blind_pairs(trainer.scenario, number, items)).values
    return scores


def _score(
    trainer: Trainer,
    predictor: Predictor,
    items: Sequence[Item],
    plugins: Mapping[str, UserMetric],
    final: bool,
    inputs: Mapping[int, int],
) -> Scores:
    """`inputs` gives, for each row of `items` that is scored, the row whose input it gets."""
    scores, rows, done = Scores(trainer.number, {}), list(inputs), 0
    if not rows:
        return scores
    batches = trainer.batches([items[row] for row in rows])
    if rows != list(inputs.values()):
        others = trainer.batches([items[row] for row in inputs.values()])
        pairs = zip(batches, others, strict=True)
        batches = (
            (chunk, batch | {"input": other["input"]}) for (chunk, batch), (_, other) in pairs
        )
    showcase = {items[row].class_name: row for row in reversed(rows)}.values()
    total = -(-len(rows) // trainer.scoring_batch)
    for chunk, batch in progress(batches, total, f"exposure {trainer.number}, score"):
        result = trainer.task.score(predictor, batch, chunk, final)
        values = result.values | user_scores(trainer.task, predictor, batch, result.shapes, plugins)
        here, done = rows[done : done + len(chunk)], done + len(chunk)
        for metric, its_values in values.items():
            scores.values.setdefault(metric, np.full(len(items), np.nan))[here] = its_values
        shapes = zip(here, result.shapes, strict=False)
        scores.showcase |= {row: shape for row, shape in shapes if row in showcase}
    return scores
