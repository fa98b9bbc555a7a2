"""Functions from a point of parameter space to a waveform's coefficients: splines, and sums of kernels.

These only evaluate, without SciPy, so that loading a model is quick. `fit` finds their weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Protocol

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.compiling import compiled

COORDINATES = ("linear", "log", "reciprocal")
_SHAPES = ("gaussian", "matern", "cubic")


class Interpolant(Protocol):
    def __call__(self, points: RealArray) -> RealArray:
        """From (point, parameter) to (point, coefficient)."""


@dataclass(frozen=True, eq=False)
class PiecewiseCubic:
    """A cubic spline in one parameter. `powers` is (4, piece, coefficient), as in SciPy's `PPoly`."""

    breaks: RealArray
    powers: RealArray
    period: float = 0.0

    def __call__(self, points: RealArray) -> RealArray:
        return _on_pieces(np.ascontiguousarray(points, float), self.breaks, self.powers, self.period)


@dataclass(frozen=True, eq=False)
class RadialKernel:
    """A function of the distance r between two points: a Gaussian process's covariance, or a radial basis.

    "gaussian" is `exp(-r^2 / 2)`, "matern" is `(1 + s + s^2 / 3) exp(-s)` with `s = sqrt(5) r`, and "cubic"
    is `r^3`. A parameter x gives the feature x, ln x or 1/x, or a cosine and a sine where it has a period.
    r is the Euclidean distance in `features @ metric`.
    """

    shape: str
    coordinates: tuple[str, ...]
    periods: tuple[float, ...]  # 0 where there is none
    metric: RealArray

    @cached_property
    def codes(self) -> RealArray:
        """For the compiled code: the shape's index, each coordinate's, and then the periods."""
        return np.array(
            [_SHAPES.index(self.shape), *map(COORDINATES.index, self.coordinates), *self.periods], float
        )

    def placed(self, points: RealArray) -> RealArray:
        return _placed(np.ascontiguousarray(points, float), self.codes, self.metric)

    def __call__(self, points: RealArray, others: RealArray) -> RealArray:
        return _kernel_matrix(self.placed(points), self.placed(others), self.codes[0])


@dataclass(frozen=True, eq=False)
class KernelSum:
    """`offset + sum over kernels of kernel(points, nodes) @ weights + kernels[0].placed(points) @ slope`."""

    kernels: tuple[RadialKernel, ...]
    nodes: RealArray  # (node, parameter)
    weights: RealArray  # (kernel, node, coefficient)
    offset: RealArray  # (coefficient,)
    slope: RealArray | None = None

    @cached_property
    def _packed(self) -> tuple[RealArray, RealArray, RealArray, RealArray]:
        each = [(kernel.codes, kernel.metric, kernel.placed(self.nodes)) for kernel in self.kernels]
        codes, metrics, nodes = (np.ascontiguousarray(part) for part in zip(*each, strict=True))
        return codes, metrics, nodes, np.vstack([*self.weights, self.offset])

    def __call__(self, points: RealArray) -> RealArray:
        codes, metrics, nodes, weights = self._packed
        values = _design_matrix(np.ascontiguousarray(points, float), codes, metrics, nodes).dot(weights)
        return values if self.slope is None else values + self.kernels[0].placed(points) @ self.slope


class JointInterpolant:
    """Several that were fitted to the same runs, evaluated at once where they are of one kind."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self._parts = parts
        self._whole: Interpolant | None = None
        if all(isinstance(each, PiecewiseCubic) for each in parts):
            self._whole = replace(parts[0], powers=np.concatenate([each.powers for each in parts], axis=2))
            self._columns = _slices([each.powers.shape[2] for each in parts])
        elif all(isinstance(each, KernelSum) for each in parts):
            self._columns = _slices([len(each.offset) for each in parts])
            self._whole = _sharing_kernels(parts, self._columns)

    def __call__(self, points: RealArray) -> list[RealArray]:
        if self._whole is None:
            return [each(points) for each in self._parts]
        values = self._whole(points)
        return [values[:, columns] for columns in self._columns]


def _slices(widths: list[int]) -> list[slice]:
    return [slice(*bounds) for bounds in pairwise(accumulate(widths, initial=0))]


def _sharing_kernels(parts: Sequence[Any], columns: list[slice]) -> KernelSum:
    nodes, offset = parts[0].nodes, np.concatenate([each.offset for each in parts])
    kernels: dict[bytes, tuple[RadialKernel, RealArray]] = {}
    for each, own in zip(parts, columns, strict=True):
        for kernel, weights in zip(each.kernels, each.weights, strict=True):
            unused = kernel, np.zeros((len(nodes), len(offset)))
            kernels.setdefault(kernel.codes.tobytes() + kernel.metric.tobytes(), unused)[1][:, own] += weights
    slope = None if parts[0].slope is None else np.hstack([each.slope for each in parts])
    distinct, all_weights = zip(*kernels.values(), strict=True)
    return KernelSum(distinct, nodes, np.array(all_weights), offset, slope)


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
def _kernel_matrix(placed: RealArray, others: RealArray, shape: float) -> RealArray:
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
def _design_matrix(points: RealArray, codes: RealArray, metrics: RealArray, nodes: RealArray) -> RealArray:
    """All kernels, then a 1, in one call: for a single point, NumPy's overhead would be most of the work."""
    count = nodes.shape[1]
    values = np.ones((len(points), len(codes) * count + 1))
    for kernel in range(len(codes)):
        placed = _placed(points, codes[kernel], metrics[kernel])
        part = _kernel_matrix(placed, nodes[kernel], codes[kernel, 0])
        for row in range(len(points)):
            for node in range(count):
                values[row, kernel * count + node] = part[row, node]
    return values
