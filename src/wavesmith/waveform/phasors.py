"""`exp(i angle)` for compiled loops. The C library's sine and cosine take one number at a time."""

import math

import numpy as np
from numba import njit

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.compiling import compiled

# Taylor's series, which are exact to rounding within a quarter turn of 0.
_COSINE, _SINE = (
    np.array([(-1.0) ** order / math.factorial(2 * order + odd) for order in range(10, -1, -1)])
    for odd in (0, 1)
)


@njit(inline="always")
def phasor(angle_rad: float) -> complex:
    half_turns = np.rint(angle_rad * (1 / math.pi))
    rest = angle_rad - math.pi * half_turns
    cosine = sine = 0.0
    for order in range(11):
        cosine = cosine * (rest * rest) + _COSINE[order]
        sine = sine * (rest * rest) + _SINE[order]
    sign = 1 - 2 * abs(half_turns - 2 * np.rint(half_turns / 2))
    return complex(sign * cosine, sign * rest * sine)


@compiled
def turned(rows: ComplexArray, angles_rad: RealArray, multiple: float) -> ComplexArray:
    """`rows * exp(i multiple angles)`, both of one shape (row, sample)."""
    out = np.empty(rows.shape, np.complex128)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            out[row, column] = rows[row, column] * phasor(multiple * angles_rad[row, column])
    return out


@compiled
def phasors(turns: RealArray) -> ComplexArray:
    """`exp(2 pi i turns)` in single precision, for a shape (row, sample)."""
    out = np.empty(turns.shape, np.complex64)
    for row in range(len(turns)):
        for column in range(turns.shape[1]):
            out[row, column] = phasor(2 * np.pi * turns[row, column])
    return out
