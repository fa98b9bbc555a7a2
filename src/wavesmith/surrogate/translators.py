"""Translators give a waveform's coefficients at any point of parameter space.

These only evaluate, without SciPy, so that loading a model is quick. `interpolation` and
`regression` fit them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.compiling import compiled

COORDINATES = ("linear", "log", "reciprocal")
_SHAPES = ("gaussian", "matern", "cubic")


class Translator(Protocol):
    def __call__(self, points: RealArray) -> RealArray:
        """One row of coefficients for each row of `points`."""


@dataclass(frozen=True, eq=False)
class CubicPieces:
    """A cubic spline in one parameter; `powers` is laid out as in SciPy's `PPoly`."""

    breaks: RealArray
    powers: RealArray
    period: float = 0.0

    def __call__(self, points: RealArray) -> RealArray:
        return _on_pieces(np.ascontiguousarray(points, float), self.breaks, self.powers, self.period)


@dataclass(frozen=True, eq=False)
class Kernel:
    """How alike the waveforms at two points are, as a function of their distance in fitted coordinates.

    Each parameter is taken in one of `COORDINATES`, or on a circle where it has a period, and then
    multiplied by the matrix `metric`.
    """

    shape: str  # "gaussian", "matern" (5/2) or "cubic"
    coordinates: tuple[str, ...]
    periods: tuple[float, ...]  # 0 where there is none
    metric: RealArray

    @cached_property
    def codes(self) -> RealArray:
        """For the compiled code: the shape's index, each coordinate's, and then the periods."""
        return np.array(
            [_SHAPES.index(self.shape), *map(COORDINATES.index, self.coordinates), *self.periods], float
        )

    def features(self, points: RealArray) -> RealArray:
        size = sum(2 if period else 1 for period in self.periods)
        return _placed(np.ascontiguousarray(points, float), self.codes, np.eye(size))

    def placed(self, points: RealArray) -> RealArray:
        return self.features(points) @ self.metric

    def __call__(self, points: RealArray, others: RealArray) -> RealArray:
        return _likeness(self.placed(points), self.placed(others), self.codes[0])


@dataclass(frozen=True, eq=False)
class KernelSum:
    """`offset + features @ slope + sum of kernel(points, nodes) @ weights` over the kernels."""

    kernels: tuple[Kernel, ...]
    nodes: RealArray
    weights: RealArray  # kernel, node, coefficient
    offset: RealArray
    slope: RealArray | None = None

    @cached_property
    def _packed(self) -> tuple[RealArray, RealArray, RealArray, RealArray]:
        each = [(kernel.codes, kernel.metric, kernel.placed(self.nodes)) for kernel in self.kernels]
        codes, metrics, nodes = (np.ascontiguousarray(part) for part in zip(*each, strict=True))
        return codes, metrics, nodes, np.vstack([*self.weights, self.offset])

    def __call__(self, points: RealArray) -> RealArray:
        codes, metrics, nodes, weights = self._packed
        values = _likeness_to_nodes(np.ascontiguousarray(points, float), codes, metrics, nodes).dot(weights)
        if self.slope is not None:
            values += self.kernels[0].placed(points) @ self.slope
        return values


def side_by_side(translators: Sequence[Any]) -> Translator:
    """One translator for all the columns of several, which are of one kind and fitted to the same runs."""
    first = translators[0]
    if isinstance(first, CubicPieces):
        return replace(first, powers=np.concatenate([each.powers for each in translators], axis=2))
    offset = np.concatenate([each.offset for each in translators])
    kernels: dict[bytes, tuple[Kernel, RealArray]] = {}
    column = 0
    for each in translators:
        for kernel, weights in zip(each.kernels, each.weights, strict=True):
            unused = kernel, np.zeros((len(first.nodes), len(offset)))
            shared = kernels.setdefault(kernel.codes.tobytes() + kernel.metric.tobytes(), unused)[1]
            shared[:, column : column + len(each.offset)] += weights
        column += len(each.offset)
    slope = None if first.slope is None else np.hstack([each.slope for each in translators])
    distinct, all_weights = zip(*kernels.values(), strict=True)
    return KernelSum(distinct, first.nodes, np.array(all_weights), offset, slope)


@compiled
def _on_pieces(points: RealArray, breaks: RealArray, powers: RealArray, period: float) -> RealArray:
    values = np.zeros((len(points), powers.shape[2]))
    for row in range(len(points)):
        x = breaks[0] + (points[row, 0] - breaks[0]) % period if period else points[row, 0]
        piece = np.searchsorted(breaks[1:-1], x)
        for power in range(4):
            for column in range(values.shape[1]):
                values[row, column] = values[row, column] * (x - breaks[piece]) + powers[power, piece, column]
    return values


@compiled
def _placed(points: RealArray, codes: RealArray, metric: RealArray) -> RealArray:
    count, parameters = points.shape
    placed = np.zeros((count, len(metric)))
    for row in range(count):
        feature = 0
        for axis in range(parameters):
            value, coordinate, period = points[row, axis], codes[1 + axis], codes[1 + parameters + axis]
            for quarter in range(2 if period else 1):
                if period:
                    term = math.cos(2 * math.pi * (value / period - quarter / 4))
                else:
                    term = value if coordinate == 0 else math.log(value) if coordinate == 1 else 1 / value
                for column in range(len(metric)):
                    placed[row, column] += term * metric[feature, column]
                feature += 1
    return placed


@compiled
def _likeness(placed: RealArray, others: RealArray, shape: float) -> RealArray:
    values = np.empty((len(placed), len(others)))
    for row in range(len(placed)):
        for column in range(len(others)):
            squared = 0.0
            for axis in range(placed.shape[1]):
                squared += (placed[row, axis] - others[column, axis]) ** 2
            if shape == 0:
                values[row, column] = math.exp(-0.5 * squared)
            elif shape == 1:
                distance = math.sqrt(5 * squared)
                values[row, column] = (1 + distance + distance**2 / 3) * math.exp(-distance)
            else:
                values[row, column] = squared * math.sqrt(squared)
    return values


@compiled
def _likeness_to_nodes(
    points: RealArray, codes: RealArray, metrics: RealArray, nodes: RealArray
) -> RealArray:
    """All kernels, then a 1, in one call: for a single point, NumPy's overhead would be most of the work."""
    count = nodes.shape[1]
    values = np.ones((len(points), len(codes) * count + 1))
    for kernel in range(len(codes)):
        part = _likeness(_placed(points, codes[kernel], metrics[kernel]), nodes[kernel], codes[kernel, 0])
        for row in range(len(points)):
            for node in range(count):
                values[row, kernel * count + node] = part[row, node]
    return values
