"""Where a model holds: the box of its parameters' ranges, cut to the `Domain` that its runs cover.

Unit coordinates map each range to [0, 1]. A periodic range is one whole period, and no domain cuts it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.errors import InputError

_NUMBERS = (float, int)
_SLACK = 1e-9  # of a range: rounding must not put a run outside its own domain
MOST_HULL_AXES = 4  # beyond, a hull's facets multiply while its share of the box dwindles
_RADIUS_QUANTILE, _RADIUS_MARGIN = 0.9, 1.2  # the margin closes the holes in the cells of a grid
_VOLUME_SAMPLE, _LEAST_BOX_SHARE = 20_000, 1e-3


class Domain(Protocol):
    @property
    def box_share(self) -> float:
        """The share of the box's volume that it holds."""

    def depth(self, unit: RealArray) -> RealArray:
        """How far inside its edge each of (point, parameter) lies, in unit coordinates; negative outside."""

    def describe(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Hull:
    facets: RealArray  # rows (unit normal, offset); inside, normal . x + offset <= 0
    box_share: float

    @classmethod
    def of(cls, unit: RealArray, bounded: BoolArray) -> Hull | None:
        from scipy.spatial import ConvexHull, QhullError

        try:
            hull = ConvexHull(unit[:, bounded])
        except QhullError:  # the runs span no volume
            return None
        facets = np.zeros((len(hull.equations), len(bounded) + 1))
        facets[:, np.append(bounded, True)] = hull.equations
        return cls(facets, float(hull.volume))

    def depth(self, unit: RealArray) -> RealArray:
        return -(unit @ self.facets[:, :-1].T + self.facets[:, -1]).max(axis=1, initial=-np.inf)

    def describe(self) -> str:
        return "the hull of the runs"


@dataclass(frozen=True, eq=False)
class Vicinity:
    """The points about as near to a run as the runs are to each other, which cross-validation speaks for.

    Distance is Mahalanobis's, so that the domain is as thin as the runs are in any direction.
    """

    centres: RealArray  # (run, axis): the runs' unit coordinates times `metric`
    metric: RealArray  # (parameter, axis); it keeps lengths along the runs' widest principal axis
    radius: float

    @classmethod
    def of(cls, unit: RealArray, bounded: BoolArray) -> Vicinity | None:
        unit = np.unique(unit * bounded, axis=0)
        _, widths, axes = (each[: bounded.sum()] for each in np.linalg.svd(unit - unit.mean(axis=0), False))
        if widths[-1] < _SLACK * widths[0]:
            return None
        metric = axes.T * widths[0] / widths
        gaps = cls(unit @ metric, metric, 0.0)._tree.query(unit @ metric, 2)[0][:, 1]
        self = cls(unit @ metric, metric, _RADIUS_MARGIN * float(np.quantile(gaps, _RADIUS_QUANTILE)))
        return self if self.box_share >= _LEAST_BOX_SHARE else None

    @cached_property
    def box_share(self) -> float:
        return float(np.mean(self.depth(even_shares(_VOLUME_SAMPLE, len(self.metric))) >= 0))

    def depth(self, unit: RealArray) -> RealArray:
        return self.radius - self._tree.query(np.nan_to_num(unit, nan=9, posinf=9, neginf=9) @ self.metric)[0]

    def describe(self) -> str:
        return "the neighbourhood of the runs"

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.centres, leafsize=40)


@dataclass(frozen=True, eq=False)
class ParameterSpace:
    """Points are arrays of (point, parameter), in the order of `names`."""

    names: tuple[str, ...]
    lower: RealArray
    upper: RealArray
    periodic: BoolArray
    domain: Domain | None  # None where the ranges alone bound it

    @classmethod
    def around(cls, names: Sequence[str], points: RealArray, periods: Mapping[str, float]) -> ParameterSpace:
        lower, upper = points.min(axis=0), points.max(axis=0)
        periodic = np.array([name in periods for name in names], bool)
        for axis in np.flatnonzero(periodic):
            period = periods[names[axis]]
            lower[axis] = 0.0 if lower[axis] >= 0 else -period / 2
            upper[axis] = lower[axis] + period
        if (axes := (~periodic).sum()) < 2:
            return cls(tuple(names), lower, upper, periodic, None)
        unit = (points - lower) / (upper - lower)
        if (domain := (Hull if axes <= MOST_HULL_AXES else Vicinity).of(unit, ~periodic)) is None:
            raise InputError(
                f"The {len(points)} runs lie on or near a line or plane, so they do not span "
                f"{', '.join(names)}. Add runs, or choose fewer with --parameters."
            )
        return cls(tuple(names), lower, upper, periodic, domain)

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
        return self.domain is None

    @property
    def hull_share(self) -> float:
        return self.domain.box_share if self.domain else 1.0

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
        """How far inside the domain's edge, in unit coordinates. The box need not count as an edge."""
        return self.domain.depth(self.to_unit(points)) if self.domain else np.full(len(points), np.inf)

    def depth_within_box(self, points: RealArray) -> RealArray:
        """As `depth`, but from those edges alone that are not the end of one parameter's range."""
        if not isinstance(self.domain, Hull):
            return self.depth(points)
        slanted = np.abs(self.domain.facets[:, :-1]).max(axis=1) < 0.9999
        return Hull(self.domain.facets[slanted], np.nan).depth(self.to_unit(points))

    def spread(self, count: int) -> RealArray:
        """About `count` points that fill the domain evenly."""
        points = self.from_unit(even_shares(int(count / self.hull_share), len(self.names)))
        return points[self.contains(points)]

    def checked(self, parameters: Mapping[str, ArrayLike]) -> tuple[RealArray, tuple[int, ...]]:
        """A user's keywords as rows of points, with the shape that they broadcast to."""
        # One plain point is the common case, and NumPy's overhead would exceed the cost of the waveform.
        plain = np.empty((1, len(parameters)))
        if len(parameters) == len(self.names):
            for axis, (name, (lower, upper)) in enumerate(self.ranges.items()):
                value = parameters.get(name)
                if not (isinstance(value, _NUMBERS) and lower <= value <= upper):
                    break
                plain[0, axis] = value
            else:
                if self.domain is None or self.depth(plain)[0] >= -_SLACK:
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

    def _describe_outside(self, point: RealArray) -> str:
        for axis, (name, (lower, upper)) in enumerate(self.ranges.items()):
            if not lower <= point[axis] <= upper and not (self.periodic[axis] and np.isfinite(point[axis])):
                return (
                    f"{name} = {point[axis]:.10g} is outside the trained range, {lower:.10g} to {upper:.10g}."
                )
        where = ", ".join(f"{name} = {value:g}" for name, value in zip(self.names, point, strict=True))
        spans = ", ".join(f"{name} {lower:g} to {upper:g}" for name, (lower, upper) in self.ranges.items())
        region = self.domain.describe() if self.domain else "the box"
        return f"{where} is outside the trained range: {region}, which is a part of {spans}."


def even_shares(count: int, dimensions: int) -> RealArray:
    """Points that fill the unit cube evenly: an additive recurrence, the same each time."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return (0.5 + np.outer(np.arange(count), ratio ** -np.arange(1.0, dimensions + 1))) % 1
