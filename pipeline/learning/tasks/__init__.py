"""The tasks that a run can name."""

from pipeline.learning.tasks.base import Task
from pipeline.learning.tasks.clouds import CloudAutoencoding
from pipeline.learning.tasks.images import Classification, FrozenFeatures, ImageAutoencoding
from pipeline.learning.tasks.maps import MapPrediction
from pipeline.learning.tasks.pixels import PixelField
from pipeline.learning.tasks.shapes import CloudField, PlaneField, ViewField
from pipeline.registry import Registry

_BUILT_IN: dict[str, type[Task]] = {
    "view-field": ViewField,
    "pixel-field": PixelField,
    "cloud-field": CloudField,
    "plane-field": PlaneField,
    "cloud-autoencoder": CloudAutoencoding,
    "maps": MapPrediction,
    "image-autoencoder": ImageAutoencoding,
    "classification": Classification,
    "frozen-features": FrozenFeatures,
}
TASKS = Registry(Task, _BUILT_IN)
