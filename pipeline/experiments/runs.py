"""A run is a task, a method and a schedule. This module names the paper's."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from pipeline.experiments.schedules import Schedule
from pipeline.settings.recipes import ClassifierRecipe, Recipe, ResNetSize
from pipeline.settings.released import upgraded_recipe
from pipeline.settings.schema import Settings

Input = Literal["2.5d", "rgb", "points"]
Data = Literal["objects", "renders", "images", "inaturalist"]
Frame = Literal["vc", "oc"]
INPUT_STAGE = {"2.5d": "sketch", "rgb": "rgb", "points": "sdf"}
REPEATED_EPOCHS = 100
"""Of each exposure in the paper's Fig. 3b."""


class Options(dict[str, Any]):
    """A user's own settings of a run. Runs are keys of dictionaries, so these have a hash."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


@dataclass(frozen=True)
class Run:
    """Everything but the seed that decides what a learner is taught, and how."""

    name: str
    task: str
    """A key of `pipeline.learning.tasks.TASKS`, or `module:object`."""
    recipe: Recipe
    schedule: Schedule
    method: str = "fine-tuning"
    """A key of `pipeline.learning.methods.METHODS`, or `module:object`."""
    data: Data = "objects"
    """Objects of the mesh corpus, their renders as single images, or an image data set."""
    input: Input = "rgb"
    outputs: tuple[str, ...] = ()
    """What is predicted for an object: sdf, occupancy, points, depth, normals or silhouette."""
    frame: Frame = "vc"
    exemplars: int = 0
    exemplars_per_class: int = 0
    scores_held_out: bool = False
    keeps_checkpoints: bool = True
    """If not, the run is scored while it trains, and keeps only each job's last checkpoint."""
    features_of: "Run | None" = None
    """The run whose checkpoints this one scores, if it trains nothing itself."""
    options: Options = Options()  # noqa: RUF009
    code: str = ""
    """The fingerprint of the user's modules, if the task or the method is theirs."""
    swept: tuple[tuple[str, Any], ...] = ()
    """The keys that a sweep varied, each with this run's value."""

    @property
    def encoder(self) -> ResNetSize | None:
        return getattr(self.recipe, "encoder", None)

    @property
    def stages(self) -> tuple[str, ...]:
        """The stages of the mesh dataset that the run reads, unless it has an image data set."""
        if self.data != "objects":
            return ("rgb",)
        return tuple(sorted({INPUT_STAGE[self.input], self.target_stage}))

    @property
    def target_stage(self) -> str:
        return "sketch" if {"depth", "normals", "silhouette"} & {*self.outputs} else "sdf"


class PaperRuns:
    """Builds the paper's runs at the sizes of one study."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        shapes, images = settings.shape_experiments, settings.image_experiments
        self.shape_schedules = {
            "single": Schedule("single", per_exposure=shapes.classes_per_exposure),
            "batch": Schedule("batch"),
            "repeated": Schedule(
                "repeated", "core", shapes.repeated_classes_per_exposure, shapes.repeats
            ),
            "core": Schedule("single", "core"),
            "core-batch": Schedule("batch", "core"),
            "warm-start": Schedule("warm-start"),
        }
        step, subset = images.classes_per_exposure, images.repeated_classes
        self.image_schedules = {
            "single": Schedule("single", per_exposure=step),
            "batch": Schedule("batch"),
            "repeated": Schedule("repeated", "all", step, images.repeats, subset),
            "subset-batch": Schedule("batch", at_most=subset),
            "inaturalist": Schedule("single", "all", images.inaturalist_classes_per_exposure),
        }

    def field(self, model: str, input: Input, schedule: str, frame: Frame = "vc") -> Run:
        """SDFNet, OccNet, ConvSDFNet, ConvOccNet or PixelSDF."""
        settings = self.settings
        recipe: Recipe
        if model == "pixelsdf":
            queries = min(settings.pixelsdf.queries, settings.sdf.samples)
            task, recipe = "pixel-field", settings.pixelsdf.but(queries=queries)
        elif input != "points":
            task, recipe = "view-field", settings.sdfnet
        elif model.startswith("conv"):
            task, recipe = "plane-field", settings.convnet
        else:
            task, recipe = "cloud-field", settings.pointnet
        return replace(
            self._on_objects(f"{model}-{frame}-{input}", task, recipe, schedule),
            input=input,
            frame=frame,
            outputs=("occupancy" if "occ" in model else "sdf",),
            scores_held_out=(input, schedule) == ("2.5d", "core"),
        )

    def on_memory(self, method: str) -> Run:
        """Supplement B: SDFNet trained by GDumb or GSmart."""
        run = self.field("sdfnet", "2.5d", "core")
        exemplars = self.settings.shape_experiments.exemplars
        return replace(run, name=f"{run.name}-{method}", method=method, exemplars=exemplars)

    def cloud_autoencoder(self) -> Run:
        run = self._on_objects(
            "autoencoder-vc-points", "cloud-autoencoder", self.settings.pointnet, "single"
        )
        recipe = run.recipe.but(scored="last")  # it has no inside to measure an IoU by
        return replace(run, recipe=recipe, input="points", outputs=("points",))

    def maps(self, schedule: str, *outputs: str) -> Run:
        """U-ResNet18, with one decoder for each of depth, normals or silhouette."""
        name = "-".join(["uresnet", *outputs])
        return replace(
            self._on_objects(name, "maps", self.settings.uresnet, schedule), outputs=outputs
        )

    def image_autoencoder(self, schedule: str) -> Run:
        name = f"autoencoder-images-{schedule}"
        return self._on_images(name, "image-autoencoder", self.settings.autoencoder, schedule)

    def classifier(
        self, method: str, schedule: str = "single", *, exemplars: int = 0, keep: bool = False
    ) -> Run:
        """A class-incremental classifier with a fixed total of exemplars."""
        name = "-".join(["classifier", schedule, method] + [str(exemplars)] * bool(exemplars))
        recipe = for_method(self.settings.classifier, method)
        run = self._on_images(name, "classification", recipe, schedule)
        return replace(run, method=method, exemplars=exemplars, keeps_checkpoints=keep)

    def scratch_classifier(self, per_class: int) -> Run:
        """Fig. 13's classifier: random weights, and a memory that grows with the classes."""
        recipe = for_method(self.settings.classifier, "exemplars")
        recipe = recipe.but(encoder=recipe.encoder.but(weights=None))
        name = f"classifier-scratch-{per_class}-per-class"
        run = self._on_images(name, "classification", recipe, "single")
        return replace(run, method="exemplars", exemplars_per_class=per_class)

    def render_classifier(self, method: str) -> Run:
        """A baseline of Fig. 7."""
        recipe = for_method(self.settings.render_classifier, method)
        run = self._on_renders(f"classifier-renders-{method}", "classification", recipe)
        return replace(run, method=method)

    def shape_features(self, schedule: str) -> Run:
        """Section 7: the nearest class mean on the features of a continual SDFNet."""
        learner = self.field("sdfnet", "rgb", schedule)
        run = self._on_renders("nearest-mean-shape", "frozen-features", learner.recipe, schedule)
        return replace(run, method="nearest-mean", features_of=learner)

    def imagenet_features(self, schedule: str) -> Run | None:
        """The same on frozen ImageNet features, if the settings name any."""
        recipe = ClassifierRecipe(encoder=self.settings.imagenet_baseline)
        run = self._on_renders("nearest-mean-imagenet", "frozen-features", recipe, schedule)
        return replace(run, method="nearest-mean") if recipe.encoder.weights else None

    def _on_objects(self, name: str, task: str, recipe: Recipe, schedule: str) -> Run:
        epochs = self.settings.shape_experiments.repeated_epochs
        if schedule == "repeated" and (epochs or not recipe.steps):
            recipe = recipe.but(epochs=epochs or REPEATED_EPOCHS, steps=None)
        return Run(f"{name}-{schedule}", task, recipe, self.shape_schedules[schedule])

    def _on_renders(self, name: str, task: str, recipe: Recipe, schedule: str = "core") -> Run:
        run = Run(name, task, recipe, self.shape_schedules[schedule], data="renders")
        per_class = self.settings.shape_experiments.proxy_exemplars
        return replace(run, exemplars_per_class=per_class, keeps_checkpoints=False)

    def _on_images(self, name: str, task: str, recipe: Recipe, schedule: str) -> Run:
        data: Data = "inaturalist" if schedule == "inaturalist" else "images"
        return Run(
            name, task, recipe, self.image_schedules[schedule], data=data, keeps_checkpoints=False
        )


def trains_as_released(run: Run) -> bool:
    """Whether version 0.2 made the same checkpoints for this run."""
    recipe = run.recipe.model_dump()
    side = recipe.get("encoder", recipe).get("input_size")
    crops_changed = run.data != "objects" and side // 8 != 4
    method_changed = run.method in ("icarl", "e2eil", "nearest-mean") or recipe["scored"] == "best"
    is_new = crops_changed or method_changed or recipe["steps"] or recipe.get("augmented")
    return upgraded_recipe(recipe) == recipe and not is_new


def for_method(recipe: ClassifierRecipe, method: str) -> ClassifierRecipe:
    """Only GDumb's runs depend on `gdumb_steps`."""
    steps = max(recipe.min_steps, recipe.gdumb_steps * (method == "gdumb"))
    return recipe.but(min_steps=steps, gdumb_steps=ClassifierRecipe().gdumb_steps)
