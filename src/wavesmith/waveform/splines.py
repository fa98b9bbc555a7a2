"""Cubic B-splines on even grids: the one interpolation behind spectra and likelihood tables.

`n` samples give `n + 2` coefficients c, and the value at x (in samples) is `sum_k c[k] B(x + 1 - k)`, over
the four from `int(x)` on (Unser, IEEE Signal Process. Mag. 16, no. 6, 22). For a sinusoid that turns by `a`
radians a step, the error is at most about `a^4 / 384`.
"""

import numpy as np
from numba import njit

from wavesmith._util.arrays import RealArray
from wavesmith._util.compiling import compiled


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
    rows = np.moveaxis(samples, axis, 0)
    padded = np.empty((len(rows) + 2, *rows.shape[1:]), samples.dtype)
    padded[1:-1] = rows
    return np.moveaxis(to_spline(padded), 0, axis)


def to_spline(padded: RealArray) -> RealArray:
    """As `spline_coefficients` of `padded[1:-1]`, but in place, for tables too large to copy."""
    _solve(padded.reshape(len(padded), -1))
    return padded


@compiled
def _solve(c: RealArray) -> None:
    """Each sample is `(c[n - 1] + 4 c[n] + c[n + 1]) / 6`: a tridiagonal system, solved by elimination."""
    last, columns = len(c) - 1, range(c.shape[1])
    for k in columns:
        # With one cubic across two steps, the second difference gives the coefficient between them.
        inner = (
            (8 * c[2, k] - c[1, k] - c[3, k]) / 6,
            (8 * c[last - 2, k] - c[last - 1, k] - c[last - 3, k]) / 6,
        )
        c[0, k], c[last, k] = c[2, k], c[last - 2, k]  # these samples are needed again
        c[2, k], c[last - 2, k] = inner
    ratios = np.zeros(len(c))
    for n in range(3, last - 2):
        ratios[n] = 1 / (4 - ratios[n - 1])
        for k in columns:
            c[n, k] = (6 * c[n, k] - c[n - 1, k]) * ratios[n]
    for n in range(last - 3, 2, -1):
        for k in columns:
            c[n, k] -= ratios[n] * c[n + 1, k]
    for end, inwards in ((0, 1), (last, -1)):
        for k in columns:
            second = 6 * c[end, k] - 4 * c[end + 2 * inwards, k] - c[end + 3 * inwards, k]
            c[end, k] = 6 * c[end + inwards, k] - 4 * second - c[end + 2 * inwards, k]
            c[end + inwards, k] = second


def spline_gain(cycles_per_step: RealArray) -> RealArray:
    """What the spline multiplies a sinusoid by when samples serve as coefficients.

    Dividing a Fourier series' terms by it first turns its samples into coefficients.
    """
    return np.sinc(cycles_per_step) ** 4
