"""Time grids, tapers, and resampling on an even grid."""

import numpy as np
from numba import njit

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
    positions = (np.atleast_2d(new_times) - times[0]) / (times[1] - times[0])
    values = np.empty((max(len(rows), len(positions)), positions.shape[1]), np.result_type(rows, float))
    _interpolate(np.ascontiguousarray(rows), positions, values)
    return values


@njit(cache=True, nogil=True, fastmath=True)
def _interpolate(rows: ComplexArray, positions: RealArray, out: ComplexArray) -> None:
    size = rows.shape[1]
    for row in range(len(out)):
        samples, wanted = rows[min(row, len(rows) - 1)], positions[min(row, len(positions) - 1)]
        for column in range(out.shape[1]):
            position = min(max(wanted[column], 0.0), size - 1.0)
            first = min(max(int(position) - 1, 0), size - 4)
            x = position - first
            out[row, column] = (
                (1 - x) * (2 - x) * (3 - x) / 6 * samples[first]
                + x * (2 - x) * (3 - x) / 2 * samples[first + 1]
                + x * (x - 1) * (3 - x) / 2 * samples[first + 2]
                + x * (x - 1) * (x - 2) / 6 * samples[first + 3]
            )
