"""Translators give a waveform's coefficients at any point of parameter space.

These only evaluate, with NumPy alone, so that loading a model is quick. `interpolation` and
`regression` fit them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from wavesmith.arrays import RealArray

COORDINATES = ("linear", "log", "reciprocal")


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
        x = points[:, 0]
        if self.period:
            x = self.breaks[0] + (x - self.breaks[0]) % self.period
        piece = np.searchsorted(self.breaks[1:-1], x)
        offset = (x - self.breaks[piece])[:, None]
        cubic, square, linear, constant = self.powers[:, piece]
        return ((cubic * offset + square) * offset + linear) * offset + constant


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

    def features(self, points: RealArray) -> RealArray:
        columns = []
        for values, coordinate, period in zip(points.T, self.coordinates, self.periods, strict=True):
            if period:
                columns += [np.cos(2 * np.pi / period * values), np.sin(2 * np.pi / period * values)]
            else:
                columns.append(
                    values
                    if coordinate == "linear"
                    else np.log(values)
                    if coordinate == "log"
                    else 1 / values
                )
        return np.array(columns).T

    def placed(self, points: RealArray) -> RealArray:
        return self.features(points) @ self.metric

    def between(self, placed: RealArray, others: RealArray) -> RealArray:
        squared = sum((a[:, None] - b) ** 2 for a, b in zip(placed.T, others.T, strict=True))
        if self.shape == "gaussian":
            return np.exp(-0.5 * squared)
        if self.shape == "cubic":
            return np.asarray(squared) ** 1.5
        distance = np.sqrt(5 * squared)
        return (1 + distance + distance**2 / 3) * np.exp(-distance)

    def __call__(self, points: RealArray, others: RealArray) -> RealArray:
        return self.between(self.placed(points), self.placed(others))


@dataclass(frozen=True, eq=False)
class KernelSum:
    """`offset + features @ slope + sum of kernel(points, nodes) @ weights` over the kernels."""

    kernels: tuple[Kernel, ...]
    nodes: RealArray
    weights: RealArray  # kernel, node, coefficient
    offset: RealArray
    slope: RealArray | None = None

    @cached_property
    def _placed_nodes(self) -> list[RealArray]:
        return [kernel.placed(self.nodes) for kernel in self.kernels]

    def __call__(self, points: RealArray) -> RealArray:
        values = np.tile(self.offset, (len(points), 1))
        for kernel, nodes, weights in zip(self.kernels, self._placed_nodes, self.weights, strict=True):
            values += kernel.between(kernel.placed(points), nodes) @ weights
        if self.slope is not None:
            values += self.kernels[0].placed(points) @ self.slope
        return values
