"""Where to put the runs of a generated catalog."""

from itertools import product

import numpy as np

from wavesmith._util.arrays import RealArray


def corners_then_scattered(count: int, dimensions: int, seed: int = 0) -> RealArray:
    """Points of the unit cube: its corners, so that the hull is the cube, and then a Halton sequence."""
    from scipy.stats import qmc  # slow to import

    corners = np.array(list(product((0.0, 1.0), repeat=dimensions)))
    return np.vstack([corners, qmc.Halton(dimensions, seed=seed).random(count)])[:count]
