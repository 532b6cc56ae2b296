"""Whether a run has learned anything. One that has not can neither forget nor transfer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pipeline.analysis.intervals import Estimate, over_items, over_seeds
from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.claims import LEARNED


class Learned(NamedTuple):
    amount: float
    """The gain over the best of what no learning would score, and at least 0."""
    doubt: str
    """Why no verdict should rest on this run, if there is a reason."""


def what_was_learned(seeds: Sequence[ScoreMatrix]) -> Learned:
    gains = [gain for gain in _gains(seeds) if not math.isnan(gain[1].value)]
    if not gains:
        return Learned(0, "there is no score of the untrained model to compare with")
    amount = max(0, min(gain.value for _, gain, _ in gains))
    for rival, gain, needed in gains:
        if not (least := gain.interval[0]) > needed:
            size = f"{gain.value:z.3f}, and may be as little as {least:z.3f}"
            return Learned(amount, f"the learner's gain over {rival} is {size}")
    return Learned(amount, "")


def _gains(seeds: Sequence[ScoreMatrix]) -> list[tuple[str, Estimate, float]]:
    """Each rival that has learned nothing, the gain over it, and what that gain must exceed."""
    metric, controlled = seeds[0].metric, all(seed.blind is not None for seed in seeds)
    needed = LEARNED * (metric.high - metric.low)
    if metric.name == "accuracy" and not controlled:
        # Choosing among fewer classes lifts any classifier above its untrained self.
        above = [seed.above_chance() for seed in seeds]
        means = [seed.when_taught() if seed.partial.any() else seed.average() for seed in above]
        return [("chance", over_items(means), needed)]
    untrained = over_items([seed.when_taught() - seed.values[0] for seed in seeds])
    if math.isinf(needed):  # With no worst score, untrained seeds differ too much for an interval.
        untrained, needed = over_seeds([untrained.value]), 0
    gains = [("its untrained self", untrained * metric.sign, needed)]
    if controlled:  # A learner that knows only a mean scores the same whatever it is shown.
        blind = over_items([seed.when_taught() - seed.blind for seed in seeds])
        gains.append(("its answers to other items' inputs", blind * metric.sign, 0))
    return gains
