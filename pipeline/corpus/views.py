"""The poses of a corpus object, which every stage and run derives alike from its name."""

import numpy as np

from pipeline.geometry.camera import sample_poses
from pipeline.seeding import generator, stable_seed


def object_poses(class_name: str, id: str, views: int) -> np.ndarray:
    """(views, 3, 3) rotations from the normalised frame to the viewer's."""
    return sample_poses(generator("poses", class_name, id), views)


def scored_view(class_name: str, id: str, views: int) -> int:
    """The one view from which an object is scored, at every exposure of every run."""
    return stable_seed("view", class_name, id) % views
