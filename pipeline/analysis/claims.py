"""Each claim's statistic, and the verdict that its rule gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from pipeline.analysis.intervals import Estimate, combined, over_items, over_seeds
from pipeline.analysis.learned import what_was_learned
from pipeline.analysis.no_learning import Lead
from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.claims import Rule, Statistic

Seeds = Sequence[ScoreMatrix]
"""One metric of one run, by item."""
Analysed = Sequence[Sequence[Any]]
"""For each run, each seed's analysis."""
WORDS: dict[Statistic, str] = {
    "bwt": "backward transfer",
    "held-out-gain": "gain on held-out classes from the first exposure to the last",
    "lead": "lead in final score over the best rival",
    "shift-bwt": "Kendall's tau between low shift and high BWT",
    "shift-fwt": "Kendall's tau between low shift and high FWT",
    "stability": "accuracy that the head loses, less what the features lose; least of the runs",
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
    seeds: int = 0
    """How many were measured."""
    lead: Lead = Lead()  # noqa: RUF009
    """Beside a verdict on forgetting: whether the run beats no learning."""

    @property
    def explanation(self) -> str:
        return self.cause and f"{self.cause}: {self.reason}"


def examine(
    statistic: Statistic, rule: Rule, runs: Sequence[Seeds], analysed: Analysed = ()
) -> Finding:
    """On the seeds that all of the runs have, since only those can be paired."""
    shared = min(map(len, runs))
    runs, analysed = [seeds[:shared] for seeds in runs], [seeds[:shared] for seeds in analysed]
    if len(runs[0][0].exposures) == 1 and statistic != "lead":
        return Finding(cause="undefined", reason="a single exposure shows no change over time")
    estimate = _measure(statistic, runs, analysed)
    if math.isnan(estimate.value):
        return Finding(cause="undefined", reason="no class has the scores that this compares")
    low, high = estimate.interval
    learned = [what_was_learned(seeds) for seeds in runs]
    margin = rule.forgiven * learned[0].amount
    found = Finding(estimate.value, low, high, rule.supported_above - margin, seeds=shared)
    if statistic == "lead":  # Whoever has learned may well lead one who has not.
        rivals = sorted(range(1, len(runs)), key=lambda run: _final(runs[run]).value)
        learned = [learned[0 if estimate.value > rule.supported_above else rivals[-1]]]
    if doubts := [each.doubt for each in learned if each.doubt]:
        return replace(found, cause="learned too little", reason=doubts[0])
    if low > rule.supported_above - margin:
        verdict = "supported"
    elif high < rule.contradicted_below - margin:
        verdict = "contradicted"
    else:
        return replace(found, cause="undecided", reason="the interval meets neither condition")
    if shared == 1:
        reason = "one seed cannot show how runs vary"
        return replace(found, cause=f"leans {verdict}", reason=reason)
    return replace(found, verdict=verdict)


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
        return over_items([seed.final("held-out") - seed.at(1, "held-out") for seed in runs[0]])
    if statistic == "lead":
        first, *rivals = map(_final, runs)
        return _least([first - rival for rival in rivals])
    if statistic == "stability":
        return _least([_stability(*pair) for pair in zip(runs, analysed, strict=True)])
    transfer = _backward_transfer if statistic == "shift-bwt" else _forward_transfer
    shifts = [over_seeds([seed["shift"] for seed in seeds]) for seeds in analysed]
    return combined(_discordance, [*shifts, *map(transfer, runs)])


def _backward_transfer(seeds: Seeds) -> Estimate:
    return over_items([seed.backward_transfer() for seed in seeds]) * seeds[0].metric.sign


def _forward_transfer(seeds: Seeds) -> Estimate:
    return over_items([seed.forward_transfer() for seed in seeds])


def _final(seeds: Seeds) -> Estimate:
    return over_items([seed.final() for seed in seeds])


def _least(estimates: Sequence[Estimate]) -> Estimate:
    return combined(lambda values: values.min(0), estimates)


def _stability(seeds: Seeds, drift: Sequence[Any]) -> Estimate:
    """What the head loses, less what the features lose.

    Any head falls as classes arrive, so the head's loss is its fall beyond a refitted head's. That
    one's accuracy is kept for whole test sets, so only seeds vary it. A gain counts as no loss.
    """
    own = over_items([seed.at(1) for seed in seeds]) - _final(seeds)
    falls = [over_seeds([seed[key] for seed in drift]) for key in ("masked_fall", "features_lost")]
    return own - combined(lambda values: values.clip(0).sum(0), falls)


def _discordance(values: np.ndarray) -> np.ndarray:
    """Minus Kendall's tau between the upper half of the rows and the lower, for each column."""
    shifts, transfers = np.split(values, 2)
    pairs = combinations(zip(shifts, transfers, strict=True), 2)
    return np.mean([np.sign((a - b) * (y - x)) for (a, x), (b, y) in pairs], axis=0)
