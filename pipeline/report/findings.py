"""claims.csv and context.csv."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.analysis.claims import WORDS, Finding, examine, unaligned
from pipeline.experiments.claims import Claim
from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.report.results import Results
from pipeline.store.tables import write_csv

CLAIM_COLUMNS = (
    "claim statement target runs metric statistic value low high bound seeds published "
    "rule verdict reason"
)
KINDS = "ceiling", "retrieval"
RETRIEVED_BY = {"2.5d": "depth and normals", "rgb": "RGB with an oracle mask", "points": "points"}


class Context(NamedTuple):
    """A run's final score between its references, as means over classes and seeds."""

    run: str
    classes: str
    metric: str
    final: float
    ceiling: float
    retrieval: float
    empty: float
    retrieved_by: str


def findings(
    claims: Sequence[Claim], figures: Sequence[Figure], results: Results
) -> dict[Claim, Finding]:
    """A claim is tested whenever its runs are there, whichever figure they were trained for."""
    built = {part for figure in figures for part in (*figure.runs, *figure.analyses)}

    def finding(claim: Claim) -> Finding:
        if claim.missing or not built >= {*dict(claim.scores), *claim.analyses}:
            return Finding(cause="not run", reason=claim.missing or f"{claim.target} is not built")
        runs = [results.item_scores(*pair) for pair in claim.scores]
        analysed = [results.analysis(analysis) for analysis in claim.analyses]
        found = examine(claim.statistic, claim.rule, runs, analysed)
        return unaligned(found) if results.lacks_alignment_for(dict(claim.scores)) else found

    return {claim: finding(claim) for claim in claims}


def write_claims(path: Path, found: Mapping[Claim, Finding], seeds: int) -> None:
    rows = [
        (
            *(claim.name, claim.statement, claim.target),
            " ".join(run.name for run, _ in claim.scores),
            " ".join(dict.fromkeys(metric for _, metric in claim.scores)),
            *(WORDS[claim.statistic], finding.value, finding.low, finding.high, finding.bound),
            0 if math.isnan(finding.value) else seeds,
            *(claim.published, claim.rule.words, finding.verdict),
            finding.explanation,
        )
        for claim, finding in found.items()
    ]
    write_csv(path, CLAIM_COLUMNS.split(), rows)


def contexts(runs: Sequence[Run], results: Results) -> Iterator[Context]:
    for run in (run for run in runs if results.has_context(run) and run.target_stage == "sdf"):
        for over in ("seen", "held-out") if run.scores_held_out else ("seen",):
            final = {
                metric: float(np.mean([m.curve(over)[-1] for m in results.seeds(run, metric)]))
                for metric in results.metrics(run)
            }
            empty, by = final.pop("empty", math.nan), RETRIEVED_BY[run.input]
            for metric, value in final.items():
                ceiling, retrieval = (reference(run, k, metric, over, results)[-1] for k in KINDS)
                yield Context(run.name, over, metric, value, ceiling, retrieval, empty, by)


def reference(run: Run, kind: str, metric: str, over: str, results: Results) -> np.ndarray:
    """A ceiling's or retrieval's score at each exposure, on the classes that a curve averages."""
    means, curves = results.context(run, kind).groupby("class").mean().get(metric, math.nan), []
    for matrix in results.seeds(run, metric):
        constant = (0 * matrix.values.fillna(0)).add(means, axis=0)
        curves.append(replace(matrix, values=constant).curve(over))  # type: ignore[arg-type]
    return np.mean(curves, axis=0)
