"""Cubic B-splines on even grids: the one interpolation behind spectra and likelihood tables.

`n` samples give `n + 2` coefficients; the value at position x (in samples) combines the four from
`int(x)` on. For a sinusoid that turns by `a` radians a step, the error is at most about `a^4 / 384`.
"""

import numpy as np
from numba import njit

from wavesmith.arrays import RealArray


@njit(inline="always")
def spline_weights(fraction: float) -> tuple[float, float, float, float]:
    rest = 1.0 - fraction
    return (
        rest * rest * rest / 6,
        2 / 3 - fraction * fraction * (1 - fraction / 2),
        2 / 3 - rest * rest * (1 - rest / 2),
        fraction * fraction * fraction / 6,
    )


def spline_coefficients(samples: RealArray, axis: int = 0) -> RealArray:
    """Of the not-a-knot spline through four or more `samples` along `axis`."""
    count = samples.shape[axis]
    system = (np.eye(count + 2, k=-1) + 4 * np.eye(count + 2) + np.eye(count + 2, k=1)) / 6
    system[0, :5] = system[-1, -5:] = [1, -4, 6, -4, 1]
    solver = np.linalg.inv(system)[:, 1:-1]
    solver[np.abs(solver) < 1e-20] = 0  # denormal products would be slow
    return np.moveaxis(np.tensordot(solver.astype(samples.dtype), samples, (1, axis)), 0, axis)


def spline_gain(cycles_per_step: RealArray) -> RealArray:
    """What the spline multiplies a sinusoid by when samples serve as coefficients.

    Dividing a Fourier series' terms by it first turns its samples into coefficients.
    """
    return np.sinc(cycles_per_step) ** 4
