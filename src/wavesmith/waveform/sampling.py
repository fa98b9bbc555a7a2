"""Time grids and tapers."""

import numpy as np

from wavesmith.arrays import RealArray

STEP_M = 0.5  # the grid on which mismatches are defined


def even_grid(start: float, end: float, step: float = STEP_M) -> RealArray:
    """The multiples of `step` from `start` to `end`, so that 0 is a sample."""
    return step * np.arange(np.ceil(start / step - 1e-9), np.floor(end / step + 1e-9) + 1)


def ramp(position: RealArray) -> RealArray:
    """Half a cosine that rises from 0 at `position <= 0` to 1 at `position >= 1`."""
    return np.sin(0.5 * np.pi * np.clip(position, 0.0, 1.0)) ** 2


def tukey(size: int, share: float) -> RealArray:
    """A window whose two ramps together take `share` of it. Importing scipy.signal's takes 0.5 s."""
    position = np.linspace(0.0, 2.0 / share, size)
    return ramp(position) * ramp(position[::-1])
