"""A study's settings and inputs, as the controlling process saw them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from pipeline.corpus.contents import content_stamp
from pipeline.corpus.corpus import Corpus
from pipeline.corpus.files import as_text
from pipeline.corpus.images import ImageSet, find_image_sets
from pipeline.corpus.sources import MeshFile
from pipeline.errors import UserError, changed_meanwhile
from pipeline.experiments.benchmark import BENCHMARK
from pipeline.experiments.catalogue import Catalogue, ScheduleFiles, backgrounds_stamp
from pipeline.experiments.figures import Figure
from pipeline.experiments.paper import paper_figures
from pipeline.experiments.pixelsdf import pixelsdf_figures
from pipeline.experiments.runs import Run
from pipeline.experiments.user_figures import UserFigures
from pipeline.experiments.user_runs import UserRuns
from pipeline.registry import import_from
from pipeline.settings.code import Source, Sources
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.load import load_settings
from pipeline.settings.schema import Settings
from pipeline.settings.section import unknown
from pipeline.store.atomic import write_text
from pipeline.workflow.plan.plugins import find_code

FROZEN = "CSHAPES_STUDY"
"""The environment variable that tells each job where the frozen study lies."""
ON_REQUEST = ("pixelsdf-schedules", BENCHMARK.name)
"""The figures that are built only when they are named."""
IMAGE_SETS = TypeAdapter(dict[str, ImageSet])
SCHEDULE_FILES = TypeAdapter(ScheduleFiles)
CODE = TypeAdapter(dict[str, dict[str, Source]])


@dataclass(frozen=True)
class Study:
    """Jobs read a frozen copy, so they list no folder and see no later edit of config or code."""

    settings: Settings
    corpus: Corpus
    image_sets: dict[str, ImageSet]
    stamps: dict[str, str]
    """Of the backgrounds and of local weights files."""
    code: Mapping[str, Sources] = field(default_factory=dict)
    """The user's modules, for each `module:object` in the settings."""
    schedule_files: ScheduleFiles = field(default_factory=ScheduleFiles)

    @classmethod
    def scan(cls, config: Mapping[str, Any]) -> "Study":
        """Check the config and list the inputs that it names."""
        settings = load_settings(config)
        stamps = {"backgrounds": "generated"}
        if settings.backgrounds:
            stamps["backgrounds"] = backgrounds_stamp(settings.backgrounds)
        code = find_code(settings)
        study = cls(settings, Corpus.scan(settings), find_image_sets(settings), stamps, code)
        study.catalogue.first("objects")  # reads and checks the class order
        study._check_run_names()
        for source in study.weights:
            stamps[source] = _weights_stamp(source)
        return study

    def check_unchanged(self) -> None:
        """That the pictures and weights are still those that their cached files are named after."""
        settings = self.settings
        folders = {
            Path(folder): stamp for stamp, folder in self.schedule_files.backgrounds.values()
        }
        folders |= (
            {settings.backgrounds: self.stamps["backgrounds"]} if settings.backgrounds else {}
        )
        changed = [str(f) for f, stamp in folders.items() if backgrounds_stamp(f) != stamp]
        changed += [name for name in self.weights if _weights_stamp(name) != self.stamps[name]]
        if find_image_sets(settings) != self.image_sets:
            changed.append("images")
        if changed:
            raise changed_meanwhile(changed[0])

    @cached_property
    def _frozen(self) -> str:
        return json.dumps(
            {
                "settings": self.settings.model_dump(mode="json"),
                "objects": self.corpus.objects,
                "unused": self.corpus.unused,
                "image_sets": IMAGE_SETS.dump_python(self.image_sets, mode="json"),
                "stamps": self.stamps,
                "code": self.code,
                "schedule_files": vars(self.schedule_files),
            }
        )

    @property
    def frozen_path(self) -> Path:
        """Its name derives from its content."""
        return self.settings.results / "cache" / "studies" / f"{fingerprint(self._frozen)}.json"

    def freeze(self) -> Path:
        path = self.frozen_path
        if not path.exists() or path.read_bytes() != self._frozen.encode():
            write_text(path, self._frozen)
        return path

    @classmethod
    def thaw(cls, path: Path) -> "Study":
        text = path.read_text(encoding="ascii", errors="replace")
        if fingerprint(text) != path.stem:
            raise UserError(f"{path} is damaged; start the workflow again to rewrite it")
        content = json.loads(text)
        code = CODE.validate_python(content.get("code", {}))
        for sources in code.values():
            import_from(sources)
        return cls(
            Settings(**content["settings"]),
            Corpus([MeshFile(*row) for row in content["objects"]], content.get("unused")),
            IMAGE_SETS.validate_python(content["image_sets"]),
            content["stamps"],
            code,
            SCHEDULE_FILES.validate_python(content["schedule_files"]),
        )

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.settings, self.corpus, self.image_sets, self.schedule_files)

    @cached_property
    def built_in_figures(self) -> dict[str, Figure]:
        paper = paper_figures(self.settings, inaturalist="inaturalist" in self.image_sets)
        return paper | pixelsdf_figures(self.settings) | {BENCHMARK.name: BENCHMARK}

    @cached_property
    def own(self) -> UserRuns:
        runs = (run for figure in self.built_in_figures.values() for run in figure.runs)
        return UserRuns(runs, self.catalogue, self.code)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The paper's, our own, and then the user's."""
        return UserFigures(self.built_in_figures, self.own).figures

    @property
    def default_figures(self) -> list[Figure]:
        """Those of the target `figures`."""
        return [figure for name, figure in self.figures.items() if name not in ON_REQUEST]

    @cached_property
    def lenders(self) -> set[Run]:
        """The runs whose features another run classifies."""
        runs = (run for figure in self.figures.values() for run in figure.every_run)
        return {run.features_of for run in runs if run.features_of}

    def _check_run_names(self) -> None:
        runs = [run.name for figure in self.figures.values() for run in figure.every_run]
        for key, names in (
            ("seeds_of", self.settings.seeds_of),
            ("scoring.at_every_exposure", self.settings.scoring.at_every_exposure),
        ):
            for name in names:
                if not any(fnmatchcase(run, name) for run in runs):
                    raise UserError(f"{key}: {unknown('run', name, runs)}")

    @property
    def weights(self) -> list[str]:
        """The sources of ImageNet weights that the settings name."""
        settings = self.settings
        recipes = settings.uresnet, settings.classifier, settings.render_classifier
        encoders = [settings.imagenet_baseline, *(recipe.encoder for recipe in recipes)]
        own = [run.encoder for figure in self.figures.values() for run in figure.runs]
        return sorted({e.weights for e in [*encoders, *own] if e and e.weights})

    @property
    def corpus_title(self) -> str:
        meshes = self.settings.meshes
        name = as_text(meshes.name) if meshes else "built-in corpus"
        return f"{name} ({len(self.corpus.objects):,} objects)"

    @property
    def corpus_is_aligned(self) -> bool:
        """Whether the objects of a class are known to face one way, as ShapeNet's do."""
        return self.corpus.is_aligned(self.settings)

    def lacks_alignment_for(self, runs: Iterable[Run]) -> bool:
        """Whether any of them is object-centred, on objects that may face any way."""
        return any(run.frame == "oc" for run in runs) and not self.corpus_is_aligned


def _weights_stamp(source: str) -> str:
    """A hub name stands for itself."""
    path = Path(source).expanduser()
    if path.is_file():
        return content_stamp(path.absolute(), [path.absolute()])
    if source.endswith((".safetensors", ".pt", ".pth", ".bin")) or source.count("/") != 1:
        raise UserError(f"weights: {source} is neither a file nor a hub name like owner/model")
    return source
