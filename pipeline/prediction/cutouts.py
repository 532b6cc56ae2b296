"""What background removers leave behind: stray specks, and a haze of nearly clear pixels."""

import numpy as np
from scipy import ndimage

SOLID = 64
"""The alpha from which a pixel counts as part of the object."""
PART, NEARBY_PART = 0.02, 0.001
"""A separate part has this share of the largest one's coverage, or the second if it is NEAR."""
NEAR = 0.1
"""As a share of the object's span."""


def is_solid(alpha: np.ndarray) -> np.ndarray:
    return alpha >= SOLID


def without_residue(rgba: np.ndarray) -> np.ndarray:
    """uint8 (H, W, 4), in which all but the object is 0. It must have a solid pixel."""
    alpha = rgba[..., 3]
    solid = is_solid(alpha)
    parts, count = ndimage.label(solid, np.ones((3, 3)))
    sizes = np.bincount(parts[solid], minlength=count + 1)
    near = _surroundings((sizes >= PART * sizes.max())[parts])
    is_kept = np.zeros(count + 1, dtype=bool)
    is_kept[parts[near]] = True
    is_kept &= sizes >= NEARBY_PART * sizes.max()

    # Soft edges and thin wires are faint too, but they touch the object and rise above the haze.
    beyond = alpha[~near & ~solid]
    haze = np.percentile(beyond, 99, method="lower") if beyond.size else 0
    kept = ndimage.binary_propagation(is_kept[parts], np.ones((3, 3)), alpha > haze)
    return rgba * kept[..., None]


def _surroundings(mask: np.ndarray) -> np.ndarray:
    """The box around `mask`, with NEAR to spare."""
    (box,) = ndimage.find_objects(mask.astype(np.uint8))
    margin = round(NEAR * max(side.stop - side.start for side in box)) + 2
    near = np.zeros_like(mask)
    near[tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in box)] = True
    return near
