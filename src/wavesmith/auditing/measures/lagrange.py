"""Lagrange's interpolation through six samples: `h(t) = sum_j h_j prod_(k != j) (t - t_k) / (t_j - t_k)`.

Unlike a spline's, its errors stay beside their cause.
"""

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray

POINTS = 6


def interpolated(times: RealArray, rows: ComplexArray, wanted: RealArray) -> ComplexArray:
    """`rows`, whose last axis is `times`, at the `wanted` times."""
    first = np.clip(np.searchsorted(times, wanted) - POINTS // 2, 0, len(times) - POINTS)
    return _through(times, rows, first + np.arange(POINTS)[:, None], wanted)[0]


def surprise(times: RealArray, rows: ComplexArray) -> ComplexArray:
    """Each sample less what its six neighbours predict, scaled so that white noise keeps its size.

    The first and last three samples get 0.
    """
    half = POINTS // 2
    centres = np.arange(half, len(times) - half)
    offsets = np.delete(np.arange(-half, half + 1), half)
    predicted, weights = _through(times, rows, centres + offsets[:, None], times[centres])
    residual = np.zeros_like(rows)
    residual[..., half:-half] = (rows[..., half:-half] - predicted) / np.sqrt(1 + (weights**2).sum(axis=0))
    return residual


def _through(
    times: RealArray, rows: ComplexArray, nodes: IndexArray, wanted: RealArray
) -> tuple[ComplexArray, RealArray]:
    """Lagrange's polynomial through each column of `nodes`, and its weights."""
    offsets = times[nodes] - wanted
    weights = np.ones(nodes.shape)
    for point, other in np.argwhere(~np.eye(POINTS, dtype=bool)):
        weights[point] *= offsets[other] / (offsets[other] - offsets[point])
    weights = weights.astype(rows.real.dtype)
    values = sum(rows.take(index, axis=-1) * weight for index, weight in zip(nodes, weights, strict=True))
    return np.asarray(values), weights
