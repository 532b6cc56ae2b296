"""Runs side by side: their statistics with intervals, paired differences and verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from pipeline.analysis.claims import Finding, Seeds, examine, unaligned
from pipeline.analysis.intervals import Estimate, over_items
from pipeline.analysis.no_learning import Baseline, lead_over
from pipeline.analysis.table import SUMMARY
from pipeline.analysis.transfer import Classes
from pipeline.experiments.claims import NO_FORGETTING
from pipeline.experiments.runs import Run

PAIRED = ("final", "bwt", "forgetting")


class Entry(NamedTuple):
    label: str
    run: Run
    seeds: Seeds
    unaligned: bool = False
    """Whether the run is object-centred, on objects that may face any way."""
    baseline: Baseline | None = None


def compare(entries: Sequence[Entry], *, held_out: bool = False) -> pd.DataFrame:
    """A row for each run, on one metric; and another for its held-out classes, if asked.

    A difference is from the first run, paired by test item and by the seeds that both have. Runs
    that share no test item have none.
    """
    kinds: Sequence[Classes] = ("seen", "held-out") if held_out else ("seen",)
    return pd.DataFrame([row for classes in kinds for row in _rows(entries, classes)])


def _rows(entries: Sequence[Entry], classes: Classes) -> Iterator[dict[str, Any]]:
    @cache
    def measured(place: int, seeds: int) -> dict[str, Estimate]:
        return _statistics(entries[place].seeds[:seeds], classes)

    for place, entry in enumerate(entries):
        estimates = measured(place, len(entry.seeds))
        row: dict[str, Any] = {
            "curve": entry.label,
            "run": entry.run.name,
            "metric": entry.seeds[0].metric.name,
        }
        row["classes"] = f"{classes} domains" if entry.run.schedule.domains else classes
        row["seeds"] = len(entry.seeds)
        for name in SUMMARY:
            row |= _columns(name, estimates.get(name))
        is_paired = place and _items(entry).isin(_items(entries[0])).any()
        row["versus"] = entries[0].label if is_paired else ""
        shared = min(len(entry.seeds), len(entries[0].seeds))
        own, first = measured(place, shared), measured(0, shared)
        for name in PAIRED:
            known = is_paired and name in own
            row |= _columns(f"{name}_difference", own[name] - first[name] if known else None)
        found = _does_not_forget(entry) if classes == "seen" else Finding(verdict="")
        row |= {"bound": found.bound, "verdict": found.verdict, "reason": found.explanation}
        yield row | lead_over(entry.baseline, entry.seeds, classes)._asdict()


def _items(entry: Entry) -> pd.Index:
    return entry.seeds[0].values.index.to_flat_index()


def _statistics(seeds: Seeds, classes: str) -> dict[str, Estimate]:
    if classes == "held-out":
        return {"final": over_items([seed.final("held-out") for seed in seeds])}
    return {name: over_items(list(map(measure, seeds))) for name, measure in SUMMARY.items()}


def _columns(name: str, estimate: Estimate | None) -> dict[str, float]:
    numbers = (estimate.value, *estimate.interval) if estimate else (float("nan"),) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), numbers, strict=True))


def _does_not_forget(entry: Entry) -> Finding:
    metric = entry.seeds[0].metric
    if not metric.better:
        reason = f"say under `metrics` whether a higher or a lower {metric.name} is better"
        return Finding(cause="direction unknown", reason=reason)
    found = examine("bwt", NO_FORGETTING, [entry.seeds])
    found = replace(found, bound=found.bound * metric.sign)  # in the units of the column `bwt`
    return unaligned(found) if entry.unaligned else found
