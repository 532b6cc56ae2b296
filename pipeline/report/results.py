"""What figures, tables and the page are made from. The workflow supplies it."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import pandas as pd

from pipeline.analysis.transfer import ScoreMatrix
from pipeline.corpus.corpus import Corpus
from pipeline.experiments.figures import Analysis, Figure
from pipeline.experiments.runs import Run
from pipeline.settings.schema import Settings
from pipeline.store.objects import Item, ObjectStore
from pipeline.store.scores import MeshArrays


class Results(Protocol):
    settings: Settings
    corpus: Corpus

    def metrics(self, run: Run) -> list[str]:
        """The names of all that a run was scored by."""

    def seeds(self, run: Run, metric: str) -> list[ScoreMatrix]:
        """Each seed's scores by class."""

    def item_scores(self, run: Run, metric: str) -> list[ScoreMatrix]:
        """Each seed's scores by test item."""

    def analysis(self, analysis: Analysis) -> list[Any]:
        """One result for each seed."""

    def context(self, run: Run, kind: str) -> pd.DataFrame:
        """One `ContextKind` of scores: test items by metrics. No metrics if the run has none."""

    def showcase(self, run: Run, exposure: int) -> dict[Item, tuple[MeshArrays, float]]:
        """The first seed's meshes, each with its headline F-score."""

    def truth(self, run: Run, item: Item) -> MeshArrays:
        """An object's own mesh, in the pose in which the run has to predict it."""

    def objects(self, stages: Sequence[str]) -> ObjectStore:
        """The dataset."""

    def provenance(self, figure: Figure) -> str:
        """The data and preset, and whatever else keeps a figure from passing for the paper's."""

    def lacks_alignment_for(self, runs: Iterable[Run]) -> bool:
        """Whether any of them is object-centred, on objects that may face any way."""
