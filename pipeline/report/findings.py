"""Each claim's finding, and claims.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.analysis.claims import WORDS, Finding, examine, unaligned
from pipeline.analysis.no_learning import Lead, lead_over
from pipeline.experiments.claims import NO_FORGETTING, Claim
from pipeline.experiments.figures import Figure
from pipeline.report.context import no_learning
from pipeline.report.results import Results
from pipeline.store.tables import write_csv

COLUMNS = (
    "claim statement target runs metric statistic value low high bound seeds published "
    "rule verdict reason source"
)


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
        if claim.rule == NO_FORGETTING:
            found = replace(found, lead=lead_over(no_learning(*claim.scores[0], results), runs[0]))
        return unaligned(found) if results.lacks_alignment_for(dict(claim.scores)) else found

    return {claim: finding(claim) for claim in claims}


def write_claims(path: Path, found: Mapping[Claim, Finding]) -> None:
    rows = [
        (
            *(claim.name, claim.statement, claim.target),
            " ".join(run.name for run, _ in claim.scores),
            " ".join(dict.fromkeys(metric for _, metric in claim.scores)),
            *(WORDS[claim.statistic], finding.value, finding.low, finding.high, finding.bound),
            *(finding.seeds, claim.published, claim.rule.words, finding.verdict),
            *(finding.explanation, claim.source, *finding.lead),
        )
        for claim, finding in found.items()
    ]
    write_csv(path, [*COLUMNS.split(), *Lead._fields], rows)
