"""claims.csv and context.csv."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.analysis.claims import WORDS, Finding, examine, unaligned
from pipeline.experiments.claims import Claim, paper_claims
from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.store.tables import write_csv
from pipeline.workflow.plan.context import KINDS
from pipeline.workflow.results import Results

CLAIM_COLUMNS = (
    "claim statement target runs metric statistic value low high bound seeds published "
    "rule verdict reason"
)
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


def findings(figures: Sequence[Figure], results: Results) -> dict[Claim, Finding]:
    """A claim is tested whenever its runs are there, whichever figure they were trained for."""
    study = results.plan.study
    built = {part for figure in figures for part in (*figure.runs, *figure.analyses)}

    def finding(claim: Claim) -> Finding:
        if claim.missing or not built >= {*dict(claim.scores), *claim.analyses}:
            return Finding(cause="not run", reason=claim.missing or f"{claim.target} is not built")
        runs = [results.item_scores(*pair) for pair in claim.scores]
        analysed = [results.analysis(analysis) for analysis in claim.analyses]
        found = examine(claim.statistic, claim.rule, runs, analysed)
        return unaligned(found) if study.lacks_alignment_for(dict(claim.scores)) else found

    return {claim: finding(claim) for claim in paper_claims(study.figures)}


def write_claims(found: Mapping[Claim, Finding], results: Results) -> None:
    rows = [
        (
            *(claim.name, claim.statement, claim.target),
            " ".join(run.name for run, _ in claim.scores),
            " ".join(dict.fromkeys(metric for _, metric in claim.scores)),
            *(WORDS[claim.statistic], finding.value, finding.low, finding.high, finding.bound),
            0 if math.isnan(finding.value) else len(results.plan.seeds),
            *(claim.published, claim.rule.words, finding.verdict),
            finding.cause and f"{finding.cause}: {finding.reason}",
        )
        for claim, finding in found.items()
    ]
    write_csv(results.plan.root / "claims.csv", CLAIM_COLUMNS.split(), rows)


def contexts(runs: Sequence[Run], results: Results) -> Iterator[Context]:
    for run in filter(results.plan.context.__contains__, runs):
        scored = results.matrices(results.plan.run_seed(run, 0))
        for over in ("seen", "held-out") if run.scores_held_out else ("seen",):
            final = {
                metric: float(np.mean([m.curve(over)[-1] for m in results.seeds(run, metric)]))
                for metric in scored
            }
            empty, by = final.pop("empty", math.nan), RETRIEVED_BY[run.input]
            for metric, value in final.items():
                ceiling, retrieval = (reference(run, k, metric, over, results)[-1] for k in KINDS)
                yield Context(run.name, over, metric, value, ceiling, retrieval, empty, by)


def write_context(rows: Sequence[Context], results: Results) -> None:
    write_csv(results.plan.root / "context.csv", Context._fields, rows)


def reference(run: Run, kind: str, metric: str, over: str, results: Results) -> np.ndarray:
    """A ceiling's or retrieval's score at each exposure, on the classes that a curve averages."""
    values = defaultdict(list)
    for item, scores in results.context(run, kind).items():
        values[item.class_name].append(scores.get(metric, math.nan))
    curves = []
    for matrix in results.seeds(run, metric):
        means = [np.mean(values.get(name, math.nan)) for name in matrix.classes]
        constant = np.broadcast_to(means, matrix.values.shape)
        curves.append(replace(matrix, values=constant).curve(over))
    return np.mean(curves, axis=0)
