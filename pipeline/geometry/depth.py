"""Depth as something to predict."""

import numpy as np

DEPTH_FLOOR = 0.1


def relative_depth(depth: np.ndarray) -> np.ndarray:
    """One view's depth scaled from DEPTH_FLOOR (nearest) to 1 (farthest); background stays 0.

    The camera is so far away that a constant would pass the 1.25 ratio on absolute depth.
    """
    on_object = depth > 0
    farthest = depth.max()
    nearest = depth.min(where=on_object, initial=farthest)
    scaled = (depth - nearest) / max(farthest - nearest, 1e-3)
    return np.where(on_object, DEPTH_FLOOR + (1 - DEPTH_FLOOR) * scaled, 0).astype(np.float32)
