"""Every metric's name, range and direction, and which runs are scored by it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from pipeline.errors import UserError
from pipeline.experiments.figures import Figure
from pipeline.experiments.runs import Run
from pipeline.settings.recipes import AutoencoderRecipe
from pipeline.settings.schema import Settings
from pipeline.settings.scoring import ScoringSettings, UserMetric


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    """For an axis or a heading."""
    better: Literal["higher", "lower"] | None = "higher"
    """None for a user's metric that does not say."""
    low: float = 0
    high: float = 1

    @property
    def sign(self) -> float:
        """A change times this is an improvement."""
        return {"higher": 1, "lower": -1, None: math.nan}[self.better]


_BUILT_IN = (
    Metric("chamfer", "Chamfer distance", "lower", high=math.inf),
    Metric("normal_consistency", "Normal consistency"),
    Metric("volume_iou", "Volume IoU"),
    Metric("empty", "Share of empty predictions", "lower"),
    Metric("depth_accuracy", "Ratio < 1.25"),
    Metric("normal_accuracy", "Cosine > 0.9"),
    Metric("iou", "IoU"),
    Metric("ssim", "(1 + SSIM) / 2"),
    Metric("accuracy", "Accuracy"),
)
METRICS = {metric.name: metric for metric in _BUILT_IN}
FSCORES = {"fscore": "truth's scale", "published_fscore": "published protocol"}
SLOW = ("chamfer", "normal_consistency", "volume_iou")
"""Computed at the last exposure only, unless the settings or a figure ask for more."""
OF_MAP = {"depth": "depth_accuracy", "normals": "normal_accuracy", "silhouette": "iou"}


def metric_named(name: str, own: Mapping[str, UserMetric]) -> Metric:
    """Of a name that only a user's task reports, nothing is known."""
    protocol, _, threshold = name.partition("@")
    if protocol in FSCORES:
        return Metric(name, f"FS@{threshold} ({FSCORES[protocol]})")
    if name in own:
        return Metric(name, own[name].label or name, own[name].better, *own[name].limits)
    return METRICS.get(name, Metric(name, name, None, -math.inf, math.inf))


def metrics_of(run: Run, settings: Settings) -> list[str]:
    """The names that a run's scores will have, unless its task is a user's."""
    if run.data != "objects":
        return ["ssim" if isinstance(run.recipe, AutoencoderRecipe) else "accuracy"]
    if run.target_stage == "sketch":
        names = [OF_MAP[output] for output in run.outputs]
    else:
        names = [f"{name}@{t:g}" for name in FSCORES for t in settings.scoring.thresholds]
        names += ["empty", *(["chamfer"] if run.outputs == ("points",) else SLOW)]
    return [*names, *user_metrics(run, settings)]


def user_metrics(run: Run, settings: Settings) -> dict[str, UserMetric]:
    """The user's metrics that apply to what a run predicts."""
    for name in settings.metrics:
        if name in METRICS or name.partition("@")[0] in FSCORES:
            raise UserError(f"metrics: '{name}' is built in; choose another name")
    if run.data != "objects":
        return {}
    predicts = run.outputs if run.target_stage == "sketch" else ("shapes",)
    return {name: own for name, own in settings.metrics.items() if own.of in predicts}


def scoring_of(run: Run, settings: Settings, figures: Iterable[Figure]) -> ScoringSettings:
    """A run gets the slow metrics at every exposure if a figure plots one of them for it."""
    slow = (panel for figure in figures for panel in figure.panels if panel.metric in SLOW)
    is_plotted = any(curve.run == run for panel in slow for curve in panel.curves)
    return settings.scoring.but(chamfer="always") if is_plotted else settings.scoring
