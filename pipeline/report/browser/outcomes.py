"""How each run ended, as numbers and in words, and the report's main finding."""

from collections.abc import Iterable, Sequence
from typing import Any

from pipeline.analysis.comparison import compare
from pipeline.experiments.figures import NO_LEARNING, Curve
from pipeline.report.comparison import entry
from pipeline.report.results import Results

Outcome = dict[str, Any]
"""A row of `compare`, with what `outcome` adds."""
FORGETTING = {
    "supported": "did not forget",
    "contradicted": "forgot",
    "leans supported": "seemed not to forget",
    "leans contradicted": "seemed to forget",
    "undecided": "may or may not have forgotten",
    "learned too little": "learned too little to tell",
}
"""By a verdict, or by why there is none."""
BEATING = {
    "yes": "ended above",
    "no": "ended below",
    "leans yes": "seemed to end above",
    "leans no": "seemed to end below",
    "undecided": "ended neither clearly above nor below",
}
IN_A_SENTENCE = {
    ("Fine-tuned classifier", True): "The fine-tuned classifier",
    ("Fine-tuned classifier", False): "the fine-tuned classifier",
}
"""By a label, and whether it begins the sentence."""
TURNED = {"above": "below", "below": "above"}


def outcome(curve: Curve, metric: str, results: Results) -> Outcome:
    scores = entry(curve, metric, results)
    (row,) = compare([scores]).to_dict("records")
    known, finals = scores.seeds[0].metric, scores.seeds[0].final().dropna()
    cause = row["reason"].partition(":")[0] or row["verdict"]
    return row | {
        "tone": cause.partition("leans ")[2] or row["verdict"],
        "metric_label": known.label,
        "forgetting_words": FORGETTING.get(cause, "got no verdict"),
        "beating_words": beating(row["no_learning"], row["beats_no_learning"], known.better),
        "exposures": len(scores.seeds[0].exposures),
        "test_items": len(finals),
    }


def beating(kind: str, answer: str, better: str | None = "higher") -> str:
    """Such as "ended below the visible surface". A distance that beats it ends below it."""
    words = f"{BEATING[answer]} the {NO_LEARNING[kind]}".split() if kind else []
    return " ".join(TURNED.get(word, word) if better == "lower" else word for word in words)


def main_finding(outcomes: Sequence[Outcome]) -> list[str]:
    """A sentence on who forgot, and one on who beat no learning, if any could."""
    sentences = [_sentence(outcomes, words) for words in ("forgetting_words", "beating_words")]
    return list(filter(None, sentences))


def _sentence(outcomes: Sequence[Outcome], words: str) -> str:
    """Runs that ended alike share a clause. What has just been named becomes "it"."""
    alike: dict[str, list[str]] = {}
    for place, each in enumerate(each for each in outcomes if each[words]):
        name = IN_A_SENTENCE.get((each["curve"], place == 0)) or each["curve"]
        alike.setdefault(each[words], []).append(name)
    clauses, named = [], ""
    for phrase, names in alike.items():
        verb, _, baseline = phrase.partition(" the ")
        clauses.append(
            f"{_listed(names)} {f'{verb} it' if baseline and baseline == named else phrase}"
        )
        named = baseline
    return (", while " if len(clauses) == 2 else "; ").join(clauses) + "." * bool(clauses)


def _listed(names: Iterable[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last}" if most else last
