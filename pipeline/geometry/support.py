"""The fixed points at which section 6 compares the SDFs of two classes."""

import numpy as np

from pipeline.seeding import generator

GRID, COUNT = 128, 1000


def support_points() -> np.ndarray:
    """(1000, 3) nodes of a 128-cubed grid over the unit cube, the same in every study."""
    nodes = generator("support").choice(GRID**3, COUNT, replace=False)
    return np.stack(np.unravel_index(nodes, (GRID,) * 3), axis=1) / (GRID - 1) - 0.5
