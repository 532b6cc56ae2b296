"""The paper's claims, declared over the runs of its figures. docs/claims.md gives the reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pipeline.experiments.figures import Analysis, Figure
from pipeline.experiments.runs import Run

SEED_SPREAD = 0.02
"""The standard deviation over seeds that the paper reports (section 4.1)."""
LEARNED = 0.05
"""What a learner must gain over its untrained self: a tenth of the paper's batch FS@1."""
FORGIVEN = 0.1
"""The share of what was learned that may be lost, and still be the paper's "minimal" loss."""

Statistic = Literal["bwt", "held-out-gain", "lead", "shift-bwt", "shift-fwt", "stability"]


@dataclass(frozen=True)
class Rule:
    """A verdict needs the whole interval on one side of a bound."""

    words: str
    supported_above: float = 0
    contradicted_below: float = 0
    forgiven: float = 0
    """Both bounds move down by this share of what the first run learned."""


POSITIVE = Rule("Supported if the interval is above 0, contradicted if it is below.")
NO_FORGETTING = Rule(
    f"The margin is {FORGIVEN:.0%} of what was learned. Supported if the interval is above minus "
    "the margin, contradicted if it is below.",
    forgiven=FORGIVEN,
)
COMPETITIVE = Rule(
    f"Supported if the interval is above -{SEED_SPREAD}, contradicted if it is below.",
    -SEED_SPREAD,
    -SEED_SPREAD,
)
SAME_ORDER = Rule(
    "Supported only if the interval is 1, since chance gives four tasks that order 1 time in 24 "
    "and a lesser one too often. Contradicted if it is below 0.",
    supported_above=0.99,
)


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    target: str
    """The figure that builds all it needs."""
    statistic: Statistic
    scores: tuple[tuple[Run, str], ...]
    """Runs, each with its metric. A lead is the first's over the best of the others."""
    rule: Rule = POSITIVE
    published: float | None = None
    analyses: tuple[Analysis, ...] = ()
    """One for each run, if the statistic needs them."""
    missing: str = ""
    """Why the settings leave it without a run."""
    source: Literal["paper", "ours"] = "paper"


def paper_claims(figures: Mapping[str, Figure]) -> list[Claim]:
    return [*_forgetting(figures), *_transfer(figures), *_classification(figures)]


def own_claims(figures: Mapping[str, Figure]) -> list[Claim]:
    """The paper's question, put by the same rule to learners of which it makes no such claim."""
    claims = []
    for name, learner, target, panel in (
        ("pixelsdf", "PixelSDF", "pixelsdf", 0),
        ("pixelsdf-rgb", "PixelSDF from RGB", "pixelsdf-rgb", 0),
        ("classifier", "The fine-tuned classifier", "pixelsdf", 1),
    ):
        if target in figures:
            scores, text = _scores(figures[target], panel=panel)[:1], f"{learner} does not forget"
            claim = Claim(f"no-forgetting-{name}", text, target, "bwt", scores, NO_FORGETTING)
            claims.append(replace(claim, source="ours"))
    return claims


def _scores(figure: Figure, *labels: str, panel: int = 0) -> tuple[tuple[Run, str], ...]:
    """The curves of these labels, or all of the panel's."""
    shown = figure.panels[panel]
    runs = {curve.label: curve.run for curve in shown.curves}
    return tuple((runs[label], shown.metric) for label in labels or runs if label in runs)


def _forgetting(figures: Mapping[str, Figure]) -> Iterator[Claim]:
    """The tasks of Table 1, and the object-centred model that section 4.1 includes."""
    for name, task, target, label, panel in (
        ("rgb", "Shape from RGB", "fig3a", "SDFNet VC, RGB", 0),
        ("2.5d", "Shape from 2.5D", "fig3a", "SDFNet VC, 2.5D", 0),
        ("2.5d-oc", "Object-centred shape from 2.5D", "fig3a", "SDFNet OC, 2.5D", 0),
        ("points", "Shape from a point cloud", "fig3c", "SDFNet", 0),
        ("depth", "Depth prediction", "fig3d", "U-ResNet", 0),
        ("normals", "Normal prediction", "fig3d", "U-ResNet", 1),
        ("silhouette", "Silhouette prediction", "fig12", "U-ResNet", 0),
        ("autoencoder", "Image autoencoding", "fig12", "ConvAutoEncoder", 1),
    ):
        scores, text = _scores(figures[target], label, panel=panel), f"{task} does not forget"
        yield Claim(f"no-forgetting-{name}", text, target, "bwt", scores, NO_FORGETTING)
    for model in ("SDFNet", "OccNet"):
        scores = _scores(figures["fig3b"], f"{model} VC, 2.5D")
        text = f"{model} gains from repeated exposures"
        yield Claim(f"repeats-{model.lower()}", text, "fig3b", "bwt", scores)


def _transfer(figures: Mapping[str, Figure]) -> Iterator[Claim]:
    """Sections 5 and 6, and supplement B."""
    text = "Classes that are never taught improve as others are learned"
    yield Claim("forward-transfer", text, "fig5", "held-out-gain", _scores(figures["fig5"]))
    for schedule, target in (("single", "fig3a"), ("repeated", "fig3b")):
        scores = _scores(figures[target], "SDFNet VC, 2.5D", "SDFNet OC, 2.5D")
        text = f"Viewer-centred ends above object-centred, with {schedule} exposures"
        yield Claim(f"vc-above-oc-{schedule}", text, target, "lead", scores)
    scores = _scores(figures["fig8"], "GSmart", "GDumb")
    text = "GSmart ends above GDumb"
    yield Claim("gsmart-above-gdumb", text, "fig8", "lead", scores, published=0.15)

    table = figures["table2"]
    scores = tuple((panel.curves[0].run, panel.metric) for panel in table.panels)
    statistic: Statistic
    for statistic, direction in (("shift-bwt", "backward"), ("shift-fwt", "forward")):
        text = f"Tasks with less output shift have more {direction} transfer"
        yield Claim(statistic, text, "table2", statistic, scores, SAME_ORDER, 1.0, table.analyses)


def _classification(figures: Mapping[str, Figure]) -> Iterator[Claim]:
    """Section 7, and supplements F and G."""
    for name, baseline, label in (
        ("gdumb", "GDumb", "GDumb"),
        ("exemplars", "a classifier with exemplars", "Classifier with exemplars"),
        ("imagenet", "ImageNet features", "ImageNet features, nearest mean"),
    ):
        scores = _scores(figures["fig7"], "Shape features, nearest mean", label)
        text = f"The proxy classifier ends above {baseline}"
        missing = "" if len(scores) == 2 else "imagenet_baseline has no weights"
        yield Claim(f"proxy-above-{name}", text, "fig7", "lead", scores, missing=missing)

    scores = _scores(figures["fig14"], "YASS", "iCaRL", "E2EIL", "GDumb", "BiC")
    text = "YASS is competitive with iCaRL, E2EIL, GDumb and BiC"
    yield Claim("yass-competitive", text, "fig14", "lead", scores, COMPETITIVE)
    scores = _scores(figures["fig15"], "YASS", "GDumb")
    text = "YASS ends above GDumb, with repeated exposures"
    yield Claim("yass-above-gdumb", text, "fig15", "lead", scores, published=0.15)

    drift = tuple(a for a in figures["fig18"].analyses if a.run != a.reference)
    scores = tuple((analysis.run, "accuracy") for analysis in drift)
    text = "A classifier's features are more stable than its head"
    yield Claim("stable-features", text, "fig18", "stability", scores, analyses=drift)
