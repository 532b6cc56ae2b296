"""Continual Shapes. Each public name is imported on first use, so `import pipeline` is instant."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.analysis.table import load_scores as load_scores
    from pipeline.errors import UserError as UserError
    from pipeline.formats.mesh import load_mesh as load_mesh
    from pipeline.geometry.camera import CAMERA_DISTANCE as CAMERA_DISTANCE
    from pipeline.geometry.camera import intrinsics as intrinsics
    from pipeline.geometry.mise import extract_mesh as extract_mesh
    from pipeline.geometry.scores import surface_scores as surface_scores
    from pipeline.geometry.sdf import signed_distance as signed_distance
    from pipeline.learning.dataset import ShapeDataset as ShapeDataset
    from pipeline.learning.exposure import Exposure as Exposure
    from pipeline.learning.hardware import Batch as Batch
    from pipeline.learning.methods.base import FineTuning as FineTuning
    from pipeline.learning.networks.decoders import ConditionalDecoder as ConditionalDecoder
    from pipeline.learning.networks.decoders import FieldNetwork as FieldNetwork
    from pipeline.learning.networks.resnet import ResNet as ResNet
    from pipeline.learning.tasks.base import Loss as Loss
    from pipeline.learning.tasks.base import Task as Task
    from pipeline.learning.tasks.images import Classification as Classification
    from pipeline.learning.tasks.maps import MapPrediction as MapPrediction
    from pipeline.learning.tasks.pixels import PixelField as PixelField
    from pipeline.learning.tasks.shapes import CloudField as CloudField
    from pipeline.learning.tasks.shapes import ViewField as ViewField
    from pipeline.learning.trainer import Trainer as Trainer
    from pipeline.prediction.networks import load_network as load_network
    from pipeline.prediction.shapes import EmptyPrediction as EmptyPrediction
    from pipeline.prediction.shapes import predict as predict
    from pipeline.seeding import generator as generator
    from pipeline.stages import render_views as render_views
    from pipeline.stages import sample_sdf as sample_sdf
    from pipeline.store.objects import Item as Item

_HOMES = {
    "Batch": "learning.hardware",
    "CAMERA_DISTANCE": "geometry.camera",
    "Classification": "learning.tasks.images",
    "CloudField": "learning.tasks.shapes",
    "ConditionalDecoder": "learning.networks.decoders",
    "EmptyPrediction": "prediction.shapes",
    "Exposure": "learning.exposure",
    "FieldNetwork": "learning.networks.decoders",
    "FineTuning": "learning.methods.base",
    "Item": "store.objects",
    "Loss": "learning.tasks.base",
    "MapPrediction": "learning.tasks.maps",
    "ResNet": "learning.networks.resnet",
    "ShapeDataset": "learning.dataset",
    "Task": "learning.tasks.base",
    "Trainer": "learning.trainer",
    "UserError": "errors",
    "PixelField": "learning.tasks.pixels",
    "ViewField": "learning.tasks.shapes",
    "extract_mesh": "geometry.mise",
    "generator": "seeding",
    "intrinsics": "geometry.camera",
    "load_mesh": "formats.mesh",
    "load_network": "prediction.networks",
    "load_scores": "analysis.table",
    "predict": "prediction.shapes",
    "render_views": "stages",
    "sample_sdf": "stages",
    "signed_distance": "geometry.sdf",
    "surface_scores": "geometry.scores",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipeline' has no attribute '{name}'")
    return getattr(importlib.import_module(f"pipeline.{_HOMES[name]}"), name)
