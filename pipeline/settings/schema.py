"""Every setting of a study. Each default is the paper's value; presets.yaml holds the others."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from pipeline.errors import UserError
from pipeline.settings.benchmark import BenchmarkSettings
from pipeline.settings.compute import ComputeSettings
from pipeline.settings.corpus import CorpusSettings
from pipeline.settings.declarations import UserFigure, UserRun
from pipeline.settings.recipes import (
    RESNET18,
    AutoencoderRecipe,
    ClassifierRecipe,
    CloudRecipe,
    MapRecipe,
    PixelRecipe,
    PlaneRecipe,
    Recipe,
    ResNetSize,
    ViewRecipe,
)
from pipeline.settings.scoring import MetricName, ScoringSettings, UserMetric
from pipeline.settings.section import Section
from pipeline.settings.stages import RgbSettings, SdfSettings, ViewSettings


def _absolute(value: Any) -> Any:
    # `--config results=2027` arrives as a number.
    return Path(str(value)).expanduser().absolute() if isinstance(value, str | int) else value


Location = Annotated[Path, BeforeValidator(_absolute)]


class ShapeExperiments(Section):
    """Schedules and memories of the runs on meshes."""

    classes_per_exposure: PositiveInt = 5
    """In the runs over all classes."""
    repeats: PositiveInt = 10
    """How often each core class is taught in Fig. 3b."""
    repeated_classes_per_exposure: PositiveInt = 2
    """In Fig. 3b."""
    repeated_epochs: PositiveInt | None = None
    """Epochs of each exposure in Fig. 3b. Empty means the recipe's `steps`, or else 100."""
    exemplars: PositiveInt = 1000
    """Objects in the memory of GDumb and GSmart."""
    proxy_exemplars: PositiveInt = 20
    """Labelled images per class in Fig. 7."""
    class_order: tuple[str | int, ...] = ()
    """Classes to teach first, by name or synset; or [the authors' files](schedules.md)."""

    @field_validator("class_order", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int) else value or ()


class ImageExperiments(Section):
    """Schedules and memories of the runs on an image data set."""

    classes_per_exposure: PositiveInt = 1
    """In Figs. 12 to 16 and 18."""
    exemplars: tuple[PositiveInt, PositiveInt, PositiveInt] = (500, 1000, 2000)
    """Memory sizes: the first for Fig. 14, the others for Fig. 16."""
    exemplars_per_class: tuple[NonNegativeInt, ...] = Field(
        default=(0, 20, 40, 60, 80, 100), min_length=1
    )
    """The memory sizes of Fig. 13."""
    repeated_classes: PositiveInt = 60
    """Classes of Fig. 15, at most."""
    repeats: PositiveInt = 50
    """How often each is taught there."""
    repeated_exemplars: PositiveInt = 1600
    """Memory size there."""
    inaturalist_classes_per_exposure: PositiveInt = 10
    """In Fig. 14's second panel."""
    inaturalist_exemplars: PositiveInt = 8080
    """Memory size there."""


class Settings(Section):
    """A whole study."""

    preset: Literal["test", "demo", "paper"]
    """The sizes that every other default comes from."""
    results: Location
    """The output folder; `results/<preset>` unless given."""
    meshes: Location | None = None
    """A data set as downloaded, or a folder of meshes per class. Empty: the built-in corpus."""
    labels: Location | None = None
    """A table that gives classes to the files under `meshes`, at any depth: see [data](data.md)."""
    split: Location | tuple[Location, ...] | None = None
    """A published split file or folder, or several files. Empty means 70/10/20 by object id."""
    images: tuple[Location, ...] = ()
    """CIFAR-100, or `train/` and `test/` class folders; and iNaturalist-2019. One path or two."""
    default_images: Literal["cifar-100", "renders"] = "cifar-100"
    """What the image experiments use without `images`. CIFAR-100 is downloaded."""
    backgrounds: Location | None = None
    """A folder of photographs. Empty means generated ones."""
    shared_dataset: Location | None = None
    """A folder that keeps the mesh dataset for several studies: a new one, or another's results."""
    seeds: PositiveInt = 3
    """How many times each run is repeated. If you give it, it replaces a preset's `seeds_of`."""
    seeds_of: dict[str, PositiveInt] = Field(default_factory=dict)
    """Other numbers for some runs, by name. In a name, `*` stands for any text."""
    corpus: CorpusSettings = CorpusSettings()
    views: ViewSettings = ViewSettings()
    rgb: RgbSettings = RgbSettings()
    sdf: SdfSettings = SdfSettings()
    shape_experiments: ShapeExperiments = ShapeExperiments()
    image_experiments: ImageExperiments = ImageExperiments()
    benchmark: BenchmarkSettings = BenchmarkSettings()
    scoring: ScoringSettings = ScoringSettings()
    compute: ComputeSettings = ComputeSettings()
    sdfnet: ViewRecipe = ViewRecipe()
    pixelsdf: PixelRecipe = PixelRecipe()
    pointnet: CloudRecipe = CloudRecipe()
    convnet: PlaneRecipe = PlaneRecipe()
    uresnet: MapRecipe = MapRecipe()
    autoencoder: AutoencoderRecipe = AutoencoderRecipe()
    classifier: ClassifierRecipe = ClassifierRecipe()
    render_classifier: ClassifierRecipe = ClassifierRecipe(
        encoder=ResNetSize(), learning_rate=0.01, gdumb_steps=2000, exposures_per_job=1
    )
    """The two classifiers of Fig. 7."""
    imagenet_baseline: ResNetSize = RESNET18
    """The frozen features in Fig. 7 and the probe. They are left out if it has no weights."""
    runs: dict[str, UserRun] = Field(default_factory=dict)
    """Runs of your own, by name: see [extending](extending.md)."""
    figures: dict[str, UserFigure] = Field(default_factory=dict)
    """Figures of your own, by name."""
    metrics: dict[MetricName, UserMetric] = Field(default_factory=dict)
    """Scores of your own: a name to `module:function`. A change rescores, and retrains nothing."""

    @field_validator("images", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]

    def seeds_for(self, run: str) -> int:
        """A run's own name counts before any with a `*`, and of those the last that fits."""
        fitting = [count for name, count in self.seeds_of.items() if fnmatchcase(run, name)]
        return self.seeds_of.get(run, fitting[-1] if fitting else self.seeds)

    @property
    def split_files(self) -> tuple[Path, ...]:
        return (self.split,) if isinstance(self.split, Path) else self.split or ()

    @model_validator(mode="after")
    def _labels_have_meshes(self) -> Self:
        if self.labels and not self.meshes:
            raise UserError("labels: give `meshes` too, as the folder of the files that it labels")
        return self

    @model_validator(mode="after")
    def _samples_suffice(self) -> Self:
        for name in ("sdfnet", "pointnet", "convnet"):
            self.check_samples(getattr(self, name), f"{name}.")
        return self

    def check_samples(self, recipe: Recipe, prefix: str = "") -> None:
        """Refuse a recipe that draws more points than an object has."""
        if getattr(recipe, "queries", 0) > self.sdf.samples:
            raise UserError(f"{prefix}queries is more than the sdf.samples of an object")
        if getattr(recipe, "cloud", 0) > self.sdf.surface_points:
            raise UserError(f"{prefix}cloud is more than the sdf.surface_points of an object")
