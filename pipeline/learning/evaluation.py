"""What a trainer scores on the test items, at the exposure that it has reached."""

from collections.abc import Sequence

import numpy as np
import torch

from pipeline.experiments.schedules import seen_by
from pipeline.learning.trainer import Trainer
from pipeline.progress import progress
from pipeline.store.objects import Item
from pipeline.store.scores import Scores


@torch.inference_mode()
def score_exposure(trainer: Trainer, items: Sequence[Item]) -> Scores:
    """Score the current exposure, and keep the shape of each class's first item."""
    task, number = trainer.task, trainer.number
    seen = set(seen_by(trainer.exposures, number))
    everything = task.scores_future_classes or not seen
    rows = [row for row, item in enumerate(items) if everything or item.class_name in seen]
    showcase = {items[row].class_name: row for row in reversed(rows)}.values()
    scores, done = Scores(number, {}), 0
    with trainer.as_scored():
        predictor, final = trainer.method.predictor(), number == len(trainer.exposures)
        batches = trainer.batches([items[row] for row in rows])
        total = -(-len(rows) // trainer.scoring_batch)
        for chunk, batch in progress(batches, total, f"exposure {number}, score"):
            result = task.score(predictor, batch, chunk, final)
            here, done = rows[done : done + len(chunk)], done + len(chunk)
            for metric, values in result.values.items():
                scores.values.setdefault(metric, np.full(len(items), np.nan))[here] = values
            shapes = zip(here, result.shapes, strict=False)
            scores.showcase |= {row: shape for row, shape in shapes if row in showcase}
    return scores
