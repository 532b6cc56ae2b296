"""Each claim's statistic, and the verdict that its rule gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from pipeline.analysis.intervals import Estimate, combined, over_items, over_seeds
from pipeline.analysis.transfer import Classes, ItemScores, Moment
from pipeline.experiments.claims import LEARNED, Rule, Statistic

Seeds = Sequence[ItemScores]
"""One metric of one run."""
Analysed = Sequence[Sequence[Any]]
"""For each run, each seed's analysis."""
WORDS: dict[Statistic, str] = {
    "bwt": "backward transfer",
    "held-out-gain": "gain on held-out classes from the first exposure to the last",
    "lead": "lead in final score over the best rival",
    "shift-bwt": "Kendall's tau between low shift and high BWT",
    "shift-fwt": "Kendall's tau between low shift and high FWT",
    "stability": "fall of the own head's accuracy, less that of a refitted head; least of the runs",
}


@dataclass(frozen=True)
class Finding:
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    bound: float = math.nan
    """What the interval must exceed to support the claim."""
    verdict: str = "inconclusive"
    cause: str = ""
    """Why it is inconclusive, in a word or two."""
    reason: str = ""


def examine(
    statistic: Statistic, rule: Rule, runs: Sequence[Seeds], analysed: Analysed = ()
) -> Finding:
    estimate = _measure(statistic, runs, analysed)
    learned = _gain(runs[0], "untrained", "taught", "seen")
    if math.isnan(estimate.value):
        return Finding(cause="undefined", reason="the run has too few exposures or classes")
    low, high = estimate.interval
    margin = rule.forgiven * max(learned.value, 0)
    numbers = estimate.value, low, high, rule.supported_above - margin
    if rule.needs_learning and not learned.interval[0] > LEARNED:
        gain = f"{learned.value:z.3f}, and may be as little as {learned.interval[0]:z.3f}"
        reason = f"the learner's gain over its untrained self is {gain}"
        return Finding(*numbers, cause="learned too little", reason=reason)
    if low > rule.supported_above - margin:
        verdict = "supported"
    elif high < rule.contradicted_below - margin:
        verdict = "contradicted"
    else:
        return Finding(*numbers, cause="undecided", reason="the interval meets neither condition")
    if len(runs[0]) == 1:
        reason = "one seed cannot show how runs vary"
        return Finding(*numbers, cause=f"leans {verdict}", reason=reason)
    return Finding(*numbers, verdict)


def unaligned(found: Finding) -> Finding:
    """An object-centred run cannot know how an object lies in its file unless all lie alike."""
    reason = (
        "object-centred scores mean little unless the objects of a class face one way; "
        f"if they do, the outcome is '{found.cause or found.verdict}'"
    )
    return replace(found, verdict="inconclusive", cause="alignment unknown", reason=reason)


def _measure(statistic: Statistic, runs: Sequence[Seeds], analysed: Analysed) -> Estimate:
    if statistic == "bwt":
        return _backward_transfer(runs[0])
    if statistic == "held-out-gain":
        # After a single exposure there is no "over time" to speak of.
        several = len(runs[0][0].exposures) > 1
        return _gain(runs[0], "first", "end", "held-out") if several else over_seeds([math.nan])
    if statistic == "lead":
        first, *rivals = map(_final, runs)
        return _least([first - rival for rival in rivals])
    if statistic == "stability":
        return _least([_stability(*pair) for pair in zip(runs, analysed, strict=True)])
    transfer = _backward_transfer if statistic == "shift-bwt" else _forward_transfer
    shifts = [over_seeds([seed["shift"] for seed in seeds]) for seeds in analysed]
    return combined(_discordance, [*shifts, *map(transfer, runs)])


def _gain(seeds: Seeds, start: Moment, end: Moment, classes: Classes) -> Estimate:
    return over_items([seed.gain(start, end, classes) for seed in seeds])


def _backward_transfer(seeds: Seeds) -> Estimate:
    return _gain(seeds, "taught", "end", "earlier")


def _forward_transfer(seeds: Seeds) -> Estimate:
    return _gain(seeds, "untrained", "before", "later")


def _final(seeds: Seeds) -> Estimate:
    return over_items([seed.at("end", "seen") for seed in seeds])


def _least(estimates: Sequence[Estimate]) -> Estimate:
    return combined(lambda values: values.min(0), estimates)


def _stability(seeds: Seeds, drift: Sequence[Any]) -> Estimate:
    """A refitted head's accuracy is kept for whole test sets, so only seeds vary it."""
    if len(seeds[0].exposures) == 1:
        return over_seeds([math.nan])
    own = over_items([seed.at("first", "first") for seed in seeds]) - _final(seeds)
    refitted = over_seeds([seed["refitted_head"][1] - seed["refitted_head"][-1] for seed in drift])
    # A refitted head that improves has lost nothing, and earns nothing by it.
    return own - combined(lambda fall: fall[0].clip(0), [refitted])


def _discordance(values: np.ndarray) -> np.ndarray:
    """Minus Kendall's tau between the upper half of the rows and the lower, for each column."""
    shifts, transfers = np.split(values, 2)
    pairs = combinations(zip(shifts, transfers, strict=True), 2)
    return np.mean([np.sign((a - b) * (y - x)) for (a, x), (b, y) in pairs], axis=0)
