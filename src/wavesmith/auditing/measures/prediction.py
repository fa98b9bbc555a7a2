"""Predicting each run from its neighbours in parameter space, by local polynomials.

With `X` the quadratic (among few runs, linear) terms of the neighbours' offsets from the run, least squares
predicts `w . y` from their values `y`, where `w` is the constant's row of `(X' X)^-1 X'`.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray
from wavesmith.auditing.measures.neighbourhood import nearest_others

_RIDGE = 1e-6
_BATCH_TERMS = 2**22  # the terms grow as the fourth power of the number of parameters


@dataclass(frozen=True, eq=False)
class Stencils:
    """For each run: the runs that predict it, nearest first, and their weights. It is never among them."""

    neighbours: IndexArray  # (run, neighbour)
    weights: RealArray  # (run, neighbour)

    def predict(self, values: RealArray) -> RealArray:
        return np.einsum("rn,rn...->r...", self.weights, values[self.neighbours])

    @property
    def amplification(self) -> RealArray:
        """How much larger than one run's scatter the error is. It grows fast outside the range."""
        return np.sqrt(1 + (self.weights**2).sum(axis=1))


def fewest_runs(dimensions: int) -> int:
    return 2 * dimensions + 5


def stencils(points: RealArray, usable: BoolArray) -> Stencils:
    """`points` has a row of scaled parameters for each run; only the `usable` ones predict."""
    dimensions, others = points.shape[1], int(usable.sum()) - 1
    quadratic_terms = (dimensions + 1) * (dimensions + 2) // 2
    count = min(others, 2 * quadratic_terms + dimensions)
    neighbours = nearest_others(points, usable, count)
    size = 1 + _BATCH_TERMS // (count * quadratic_terms)
    batches = [slice(start, start + size) for start in range(0, len(points), size)]
    curved = count >= 1.5 * quadratic_terms
    weights = [_weights(points[neighbours[rows]] - points[rows, None], curved) for rows in batches]
    return Stencils(neighbours, np.concatenate(weights))


def _weights(offsets: RealArray, curved: bool) -> RealArray:
    offsets = offsets / (np.abs(offsets).max(axis=(1, 2), keepdims=True) + 1e-12)
    linear = list(np.moveaxis(offsets, 2, 0))
    squares = [first * second for first, second in combinations_with_replacement(linear, 2) if curved]
    design = np.stack([np.ones_like(linear[0]), *linear, *squares], axis=1)
    ridge = np.diag([0.0] + [_RIDGE] * (design.shape[1] - 1))
    return np.linalg.solve(design @ design.mT + ridge, design)[:, 0]
