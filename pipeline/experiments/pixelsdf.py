"""The figures of PixelSDF, our own model. The paper's figures do not show it."""

from pipeline.experiments.figures import Figure, Panel, panel
from pipeline.experiments.runs import Input, PaperRuns, Run
from pipeline.settings.schema import Settings

HEADLINE_FIGURE = "pixelsdf"
"""It is built before any other."""
INPUTS: dict[Input, str] = {"2.5d": "2.5D", "rgb": "RGB"}


def pixelsdf_figures(settings: Settings) -> dict[str, Figure]:
    """By name."""
    runs = PaperRuns(settings)

    def beside_sdfnet(input: Input) -> Panel:
        models = {
            name: runs.field(name.lower(), input, "single") for name in ("PixelSDF", "SDFNet")
        }
        return panel(models, f"Shape from {INPUTS[input]}")

    def on(schedule: str, label: str = "") -> dict[str, Run]:
        return {
            f"{label}{name}": runs.field("pixelsdf", input, schedule)
            for input, name in INPUTS.items()
        }

    classifier = {"Fine-tuned classifier": runs.classifier("fine-tuning")}
    headline = beside_sdfnet("2.5d"), panel(classifier, "Classification", metric="accuracy")
    schedules = (
        panel(on("single") | on("batch", "Batch, "), "Single exposure"),
        panel(on("repeated") | on("core-batch", "Batch, "), "Repeated exposures"),
        panel(on("core"), "Core classes, one at a time"),
        panel(on("warm-start"), "After batch training"),
    )
    figures = [
        Figure(HEADLINE_FIGURE, "Learning class by class, with no memory", panels=headline),
        Figure("pixelsdf-meshes", "Shapes from the side", "sides", headline[:1], (), ("sketch",)),
        Figure("pixelsdf-rgb", "PixelSDF from one RGB view", panels=(beside_sdfnet("rgb"),)),
        Figure("pixelsdf-schedules", "PixelSDF on every schedule", panels=schedules),
    ]
    return {figure.name: figure.under(settings.scoring) for figure in figures}
