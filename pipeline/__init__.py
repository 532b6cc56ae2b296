"""Continual Shapes. Each public name is imported on first use, so `import pipeline` is instant."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.errors import UserError
    from pipeline.geometry.mesh import load_mesh
    from pipeline.geometry.mise import extract_mesh
    from pipeline.geometry.scores import surface_scores
    from pipeline.geometry.sdf import signed_distance
    from pipeline.learning.dataset import ShapeDataset
    from pipeline.stages import render_views, sample_sdf

__all__ = [
    "ShapeDataset",
    "UserError",
    "extract_mesh",
    "load_mesh",
    "render_views",
    "sample_sdf",
    "signed_distance",
    "surface_scores",
]
_HOMES = {
    "ShapeDataset": "learning.dataset",
    "UserError": "errors",
    "extract_mesh": "geometry.mise",
    "load_mesh": "geometry.mesh",
    "render_views": "stages",
    "sample_sdf": "stages",
    "signed_distance": "geometry.sdf",
    "surface_scores": "geometry.scores",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipeline' has no attribute '{name}'")
    return getattr(importlib.import_module(f"pipeline.{_HOMES[name]}"), name)
