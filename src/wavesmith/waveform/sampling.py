"""Time grids, tapers, and resampling on an even grid."""

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray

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


def resampled(times: RealArray, rows: ComplexArray, new_times: RealArray) -> ComplexArray:
    """Each row, sampled on the even grid `times`, at `new_times`: one axis for all rows, or one for each.

    The interpolation is cubic through four samples. Beyond the ends, the end values hold.
    """
    position = np.clip((np.atleast_2d(new_times) - times[0]) / (times[1] - times[0]), 0, len(times) - 1)
    first = np.clip(position.astype(int) - 1, 0, len(times) - 4)
    x = position - first
    weights = (
        (1 - x) * (2 - x) * (3 - x) / 6,
        x * (2 - x) * (3 - x) / 2,
        x * (x - 1) * (3 - x) / 2,
        x * (x - 1) * (x - 2) / 6,
    )
    terms = [weight * np.take_along_axis(rows, first + step, axis=1) for step, weight in enumerate(weights)]
    return terms[0] + terms[1] + terms[2] + terms[3]
