"""The region of parameter space that a model was trained on: the convex hull of its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.errors import InputError

MOST_PARAMETERS = 4
_NUMBERS = (float, int)
_SLACK = 1e-9  # of a range: rounding must not put a run outside its own hull


@dataclass(frozen=True, eq=False)
class ParameterSpace:
    """Unit coordinates map each range to [0, 1]. A periodic range is one whole period."""

    names: tuple[str, ...]
    lower: RealArray
    upper: RealArray
    periodic: BoolArray
    facets: RealArray  # rows (normal, offset) in unit coordinates; inside, normal . x + offset <= 0
    hull_share: float  # of the bounding box's volume

    @classmethod
    def around(
        cls, names: Sequence[str], points: RealArray, periods: Mapping[str, float]
    ) -> "ParameterSpace":
        from scipy.spatial import ConvexHull, QhullError

        lower, upper = points.min(axis=0), points.max(axis=0)
        periodic = np.array([name in periods for name in names], bool)
        for axis in np.flatnonzero(periodic):
            period = periods[names[axis]]
            lower[axis] = 0.0 if lower[axis] >= 0 else -period / 2
            upper[axis] = lower[axis] + period
        if (~periodic).sum() < 2:
            return cls(tuple(names), lower, upper, periodic, np.empty((0, len(names) + 1)), 1.0)
        try:
            hull = ConvexHull(((points - lower) / (upper - lower))[:, ~periodic])
        except QhullError as error:
            raise InputError(
                f"The {len(points)} runs lie on a line or plane, so they do not span {', '.join(names)}. "
                "Add runs, or choose fewer with --parameters."
            ) from error
        facets = np.zeros((len(hull.equations), len(names) + 1))
        facets[:, np.append(~periodic, True)] = hull.equations
        return cls(tuple(names), lower, upper, periodic, facets, float(hull.volume))

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return dict(zip(self.names, zip(self.lower.tolist(), self.upper.tolist(), strict=True), strict=True))

    @property
    def periods(self) -> dict[str, float]:
        spans = zip(self.names, (self.upper - self.lower).tolist(), self.periodic, strict=True)
        return {name: span for name, span, periodic in spans if periodic}

    @property
    def fills_box(self) -> bool:
        """Whether the ranges alone bound the domain."""
        return not len(self.facets)

    def to_unit(self, points: RealArray) -> RealArray:
        return (points - self.lower) / (self.upper - self.lower)

    def from_unit(self, unit: RealArray) -> RealArray:
        return self.lower + unit * (self.upper - self.lower)

    def embedded(self, points: RealArray) -> RealArray:
        """Unit coordinates in which distance respects periods: a periodic one becomes two, on a circle."""
        unit = self.to_unit(points)
        angles = 2 * np.pi * unit[:, self.periodic]
        return np.hstack([unit[:, ~self.periodic], np.cos(angles) / 2, np.sin(angles) / 2])

    def contains(self, points: RealArray) -> BoolArray:
        unit = self.to_unit(points)
        in_box = np.all((np.abs(unit - 0.5) <= 0.5 + _SLACK) | (self.periodic & np.isfinite(unit)), axis=1)
        return in_box & (self.depth(points) >= -_SLACK)

    def depth(self, points: RealArray) -> RealArray:
        """How far inside the hull's nearest facet, in unit coordinates."""
        heights = self.to_unit(points) @ self.facets[:, :-1].T + self.facets[:, -1]
        return -heights.max(axis=1, initial=-np.inf)

    def depth_within_box(self, points: RealArray) -> RealArray:
        """As `depth`, but from those edges alone that are not the end of one parameter's range."""
        facets = self.facets[np.abs(self.facets[:, :-1]).max(axis=1) < 0.9999]
        return -(self.to_unit(points) @ facets[:, :-1].T + facets[:, -1]).max(axis=1, initial=-np.inf)

    def spread(self, count: int) -> RealArray:
        """About `count` points that fill the region evenly."""
        points = self.from_unit(even_shares(int(count / self.hull_share), len(self.names)))
        return points[self.contains(points)]

    def checked(self, parameters: Mapping[str, ArrayLike]) -> tuple[RealArray, tuple[int, ...]]:
        """A user's keywords as rows of points, with the shape that they broadcast to."""
        # One plain point is the common case, and NumPy's overhead would exceed the cost of the waveform.
        plain = np.empty((1, len(parameters)))
        if len(parameters) == len(self.names):
            for axis, name, lower, upper in self._axes:
                value = parameters.get(name)
                if not (isinstance(value, _NUMBERS) and lower <= value <= upper):
                    break
                plain[0, axis] = value
            else:
                if not len(self.facets) or self.depth(plain)[0] >= -_SLACK:
                    return plain, ()
        if parameters.keys() != self.ranges.keys():
            given = ", ".join(parameters) or "none"
            raise InputError(
                f"This model takes the parameters {', '.join(self.names)}; it was given {given}."
            )
        try:
            columns = np.broadcast_arrays(*(np.asarray(parameters[name], float) for name in self.names))
        except (TypeError, ValueError) as error:
            raise InputError(f"Parameters must be numbers, or arrays of one shape ({error}).") from error
        points = np.stack(columns, axis=-1).reshape(-1, len(columns))
        inside = self.contains(points)
        if not inside.all():
            raise InputError(self._describe_outside(points[inside.argmin()]))
        return points, columns[0].shape

    @cached_property
    def _axes(self) -> list[tuple[int, str, float, float]]:
        return [(axis, name, *span) for axis, (name, span) in enumerate(self.ranges.items())]

    def _describe_outside(self, point: RealArray) -> str:
        for axis, (name, (lower, upper)) in enumerate(self.ranges.items()):
            if not lower <= point[axis] <= upper and not (self.periodic[axis] and np.isfinite(point[axis])):
                return (
                    f"{name} = {point[axis]:.10g} is outside the trained range, {lower:.10g} to {upper:.10g}."
                )
        where = ", ".join(f"{name} = {value:g}" for name, value in zip(self.names, point, strict=True))
        spans = ", ".join(f"{name} {lower:g} to {upper:g}" for name, (lower, upper) in self.ranges.items())
        return f"{where} is outside the trained range: the hull of the runs, which is a part of {spans}."


def even_shares(count: int, dimensions: int) -> RealArray:
    """Points that fill the unit cube evenly: an additive recurrence, the same each time."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return (0.5 + np.outer(np.arange(count), ratio ** -np.arange(1.0, dimensions + 1))) % 1
