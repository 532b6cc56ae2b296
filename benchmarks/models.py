"""One run for each of the paper's networks."""

from collections.abc import Callable

from pipeline.experiments.runs import PaperRuns, Run

MODELS: dict[str, Callable[[PaperRuns], Run]] = {
    "SDFNet": lambda runs: runs.field("sdfnet", "2.5d", "single"),
    "OccNet from RGB": lambda runs: runs.field("occnet", "rgb", "single"),
    "SDFNet from points": lambda runs: runs.field("sdfnet", "points", "single"),
    "ConvSDFNet": lambda runs: runs.field("convsdfnet", "points", "single"),
    "Point-cloud autoencoder": PaperRuns.cloud_autoencoder,
    "U-ResNet18": lambda runs: runs.maps("single", "depth", "normals"),
    "ResNet-34 classifier": lambda runs: runs.classifier("fine-tuning"),
    "Image autoencoder": lambda runs: runs.image_autoencoder("single"),
}
ALL_MODELS = MODELS | {
    "PixelSDF": lambda runs: runs.field("pixelsdf", "2.5d", "single"),
    "PixelSDF from RGB": lambda runs: runs.field("pixelsdf", "rgb", "single"),
}
"""With our own, which have no peer."""
