"""Time grids, tapers, and resampling on an even grid."""

import math

import numpy as np
from numba import njit

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.compiling import compiled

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


@compiled
def delayed(rows: ComplexArray, delays_and_scales: RealArray, step: float) -> ComplexArray:
    """Each row delayed as by `resampled`, and scaled. It is quicker, as a row's weights are constant."""
    out, size = np.empty(rows.shape, np.complex128), rows.shape[1]
    for row in range(len(rows)):
        steps, scale = delays_and_scales[row, 0] / step, delays_and_scales[row, 1]
        back = math.ceil(steps)
        start = min(max(back + 1, 0), size)
        end = min(max(size + back - 2, start), size)
        for first, last in ((0, start), (end, size)):
            for column in range(first, last):
                out[row, column] = scale * _value_at(rows[row], column - steps)
        w0, w1, w2, w3 = _weights(back - steps + 1)
        inner, used = out[row, start:end], rows[row, max(start - back - 1, 0) :]
        for at in range(len(inner)):
            inner[at] = scale * (w0 * used[at] + w1 * used[at + 1] + w2 * used[at + 2] + w3 * used[at + 3])
    return out


@compiled
def _interpolate(rows: ComplexArray, positions: RealArray, out: ComplexArray) -> None:
    for row in range(len(out)):
        samples, wanted = rows[min(row, len(rows) - 1)], positions[min(row, len(positions) - 1)]
        for column in range(out.shape[1]):
            out[row, column] = _value_at(samples, wanted[column])


@njit(inline="always")
def _value_at(samples: ComplexArray, position: float) -> complex:
    position = min(max(position, 0.0), len(samples) - 1.0)
    first = min(max(int(position) - 1, 0), len(samples) - 4)
    w0, w1, w2, w3 = _weights(position - first)
    return w0 * samples[first] + w1 * samples[first + 1] + w2 * samples[first + 2] + w3 * samples[first + 3]


@njit(inline="always")
def _weights(x: float) -> tuple[float, float, float, float]:
    """Lagrange's, for samples at 0, 1, 2 and 3."""
    return (
        (1 - x) * (2 - x) * (3 - x) / 6,
        x * (2 - x) * (3 - x) / 2,
        x * (x - 1) * (3 - x) / 2,
        x * (x - 1) * (x - 2) / 6,
    )
