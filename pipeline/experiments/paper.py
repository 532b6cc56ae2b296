"""Which runs each of the paper's figures and tables shows."""

from collections.abc import Iterator

from pipeline.experiments.figures import Analysis, Figure, panel
from pipeline.experiments.runs import PaperRuns, Run
from pipeline.settings.schema import Settings

CLASSIFIERS = {"YASS": "yass", "iCaRL": "icarl", "E2EIL": "e2eil", "GDumb": "gdumb", "BiC": "bic"}


def paper_figures(settings: Settings, *, inaturalist: bool = False) -> dict[str, Figure]:
    """Every target, by name."""
    runs = PaperRuns(settings)
    figures = [
        *_reconstruction(runs),
        *_generalisation(runs),
        *_analyses(runs),
        *_classification(runs, inaturalist),
    ]
    return {figure.name: figure.under(settings.scoring) for figure in figures}


def _reconstruction(runs: PaperRuns) -> Iterator[Figure]:
    """Section 4 and supplement C."""
    field = runs.field
    single = {
        "SDFNet VC, 2.5D": field("sdfnet", "2.5d", "single"),
        "OccNet VC, 2.5D": field("occnet", "2.5d", "single"),
        "SDFNet OC, 2.5D": field("sdfnet", "2.5d", "single", "oc"),
        "SDFNet VC, RGB": field("sdfnet", "rgb", "single"),
        "OccNet VC, RGB": field("occnet", "rgb", "single"),
        "Batch SDFNet VC, 2.5D": field("sdfnet", "2.5d", "batch"),
        "Batch SDFNet VC, RGB": field("sdfnet", "rgb", "batch"),
    }
    yield Figure("fig3a", "Shape from one view, single exposure", panels=(panel(single),))

    repeated = {
        "SDFNet VC, 2.5D": field("sdfnet", "2.5d", "repeated"),
        "OccNet VC, 2.5D": field("occnet", "2.5d", "repeated"),
        "SDFNet OC, 2.5D": field("sdfnet", "2.5d", "repeated", "oc"),
        "Batch SDFNet VC, 2.5D": field("sdfnet", "2.5d", "core-batch"),
    }
    yield Figure("fig3b", "Shape from one view, repeated exposures", panels=(panel(repeated),))

    clouds = {
        "SDFNet": field("sdfnet", "points", "single"),
        "ConvSDFNet": field("convsdfnet", "points", "single"),
    }
    batch = {"Batch ConvSDFNet": field("convsdfnet", "points", "batch")}
    yield Figure("fig3c", "Shape from a point cloud", panels=(panel(clouds | batch),))
    clouds["OccNet"] = field("occnet", "points", "single")
    clouds["ConvOccNet"] = field("convoccnet", "points", "single")
    clouds["Point-cloud autoencoder"] = runs.cloud_autoencoder()
    yield Figure("fig10", "Shape from a point cloud, all models", panels=(panel(clouds | batch),))

    def u_resnet(*outputs: str) -> dict[str, Run]:
        return {"U-ResNet": runs.maps("single", *outputs), "Batch": runs.maps("batch", *outputs)}

    sketches = u_resnet("depth", "normals")
    depth = panel(sketches, "Depth accuracy", metric="depth_accuracy")
    normals = panel(sketches, "Normal accuracy", metric="normal_accuracy")
    yield Figure("fig3d", "2.5D sketches from RGB", panels=(depth, normals))

    sdfnet = panel({"SDFNet VC, 2.5D": single["SDFNet VC, 2.5D"]})
    yield Figure("fig4", "Classes before and after they are taught", "classes", (sdfnet,))

    warm = panel({"SDFNet VC, 2.5D": field("sdfnet", "2.5d", "warm-start")})
    yield Figure("fig11", "One class at a time after batch training", panels=(warm,))

    autoencoders = {
        "ConvAutoEncoder": runs.image_autoencoder("single"),
        "Batch": runs.image_autoencoder("batch"),
    }
    silhouettes = panel(u_resnet("silhouette"), "Silhouettes", metric="iou")
    images = panel(autoencoders, "Image autoencoding", metric="ssim")
    yield Figure("fig12", "2D reconstruction", panels=(silhouettes, images))
    yield Figure("table3", "Objects per class and split", "count-table", stages=("sdf",))


def _generalisation(runs: PaperRuns) -> Iterator[Figure]:
    """Section 5 and supplement B."""
    continual = {"C-SDFNet": runs.field("sdfnet", "2.5d", "core")}
    held_out = panel(continual, over="held-out")
    yield Figure("fig5", "Generalisation to classes that are never taught", panels=(held_out,))

    learners = continual | {
        "GSmart": runs.on_memory("gsmart"),
        "GDumb": runs.on_memory("gdumb"),
    }
    panels = tuple(panel(learners, over=over) for over in ("seen", "future", "held-out"))
    yield Figure("fig8", "Continuous against episodic representation learning", panels=panels)

    shown = (panel({"SDFNet": runs.field("sdfnet", "2.5d", "single")}), held_out)
    for name, layout in (("fig2", "meshes"), ("fig9", "more-meshes")):
        yield Figure(name, "Reconstructions over time", layout, shown, stages=("sketch",))


def _analyses(runs: PaperRuns) -> Iterator[Figure]:
    """Sections 4.3, 6 and 7."""
    tasks = (
        panel({"Silhouette": runs.maps("core", "silhouette")}, metric="iou"),
        panel({"VC shape": runs.field("sdfnet", "rgb", "core")}),
        panel({"Depth": runs.maps("core", "depth")}, metric="depth_accuracy"),
        panel({"OC shape": runs.field("sdfnet", "rgb", "core", "oc")}),
    )
    shifts = tuple(Analysis("output-shift", task.curves[0].run) for task in tasks)
    yield Figure("table2", "Output distribution shift and transfer", "shift-table", tasks, shifts)

    classifiers = {
        "Shape features, nearest mean": runs.shape_features("core"),
        "GDumb": runs.render_classifier("gdumb"),
        "Classifier with exemplars": runs.render_classifier("exemplars"),
    }
    if imagenet := runs.imagenet_features("core"):
        classifiers["ImageNet features, nearest mean"] = imagenet
    accuracy = panel(classifiers, metric="accuracy")
    yield Figure("fig7", "Reconstruction as a proxy task for classification", panels=(accuracy,))

    probe = Analysis("probe", runs.shape_features("single"), runs.imagenet_features("single"))
    yield Figure("probe", "Linear classifiers on frozen features", "probe-table", analyses=(probe,))


def _classification(runs: PaperRuns, inaturalist: bool) -> Iterator[Figure]:
    """Supplements D, F and G."""
    experiments = runs.settings.image_experiments
    small, medium, large = experiments.exemplars
    studied = [(method, size) for method in ("yass", "icarl") for size in (small, large)]
    if runs.settings.compute.checkpoints == "scored":  # Fig. 18's jobs then train them again.
        studied = []

    def compare(schedule: str, size: int, *, bic: bool = True) -> dict[str, Run]:
        return {
            label: runs.classifier(
                method,
                schedule,
                exemplars=size,
                keep=schedule == "single" and (method, size) in studied,
            )
            for label, method in CLASSIFIERS.items()
            if bic or method != "bic"
        }

    scratch = {str(n): runs.scratch_classifier(n) for n in experiments.exemplars_per_class}
    yield Figure(
        "fig13",
        "Exemplars, output distribution shift and forgetting",
        "exemplar-shift",
        (panel(scratch, metric="accuracy"),),
        tuple(Analysis("label-shift", run) for run in scratch.values()),
    )

    first = compare("single", small) | {"Fine-tuning": runs.classifier("fine-tuning")}
    panels = [panel(first, f"{small} exemplars", metric="accuracy")]
    if inaturalist:
        size = experiments.inaturalist_exemplars
        species = compare("inaturalist", size, bic=False)
        panels.append(panel(species, f"iNaturalist-2019, {size} exemplars", metric="accuracy"))
    yield Figure("fig14", "Class-incremental classification", panels=tuple(panels))

    size = experiments.repeated_exemplars
    repeated = compare("repeated", size, bic=False)
    repeated["Batch"] = runs.classifier("fine-tuning", "subset-batch")
    panels = [panel(repeated, f"{size} exemplars", metric="accuracy")]
    yield Figure("fig15", "Classification with repeated exposures", panels=tuple(panels))

    panels = [
        panel(compare("single", n), f"{n} exemplars", metric="accuracy") for n in (medium, large)
    ]
    yield Figure("fig16", "Classification with larger memories", panels=tuple(panels))

    batch = runs.classifier("fine-tuning", "batch", keep=True)
    learners = {
        f"{label}, {size} exemplars": compare("single", size)[label]
        for label in ("YASS", "iCaRL")
        for size in (small, large)
    } | {"Batch": batch}
    yield Figure(
        "fig18",
        "How much the features of a continual classifier change",
        "feature-drift",
        (panel(learners, metric="accuracy"),),
        tuple(Analysis("feature-drift", run, batch) for run in learners.values()),
    )
