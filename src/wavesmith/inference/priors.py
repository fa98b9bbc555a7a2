"""The priors. By default they are the Proca paper's; sky, orientation and polarisation are isotropic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.inference.cosmology import FARTHEST_MPC, comoving_volume_density
from wavesmith.surrogate.domain import ParameterSpace, even_shares

DEFAULT_DISTANCE_MPC = (10.0, 10000.0)
_NODES = 2049
_EVEN_SAMPLE = 50_000

# (lower, upper); (lower, upper, a name in _SHAPES or a function); or a Bilby prior.
PriorChoice = Any

_SHAPES: dict[str, Callable[[RealArray], RealArray]] = {
    "uniform": np.ones_like,
    "log-uniform": np.reciprocal,
    "euclidean": np.square,
    "comoving": comoving_volume_density,
}


@dataclass(frozen=True, eq=False)
class Distribution:
    """A density that is constant between neighbouring `values`, given by its cumulative `shares`."""

    shape: str
    values: RealArray
    shares: RealArray

    @classmethod
    def chosen(cls, name: str, choice: PriorChoice, default_shape: str = "uniform") -> "Distribution":
        if isinstance(choice, Distribution):
            return choice
        if hasattr(choice, "prob"):
            choice = (choice.minimum, choice.maximum, choice.prob)
        try:
            lower, upper, shape = (*choice, default_shape) if len(choice) == 2 else choice
            lower, upper = float(lower), float(upper)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The prior on {name} must be (lower, upper) or (lower, upper, shape)."
            ) from error
        if not -np.inf < lower < upper < np.inf:
            raise InputError(
                f"The prior on {name} runs from {lower:g} to {upper:g}. Give a finite, rising range."
            )
        if not callable(shape) and shape not in _SHAPES:
            raise InputError(f"The prior on {name} has no shape {shape!r}. Choose from {', '.join(_SHAPES)}.")
        if shape in ("log-uniform", "comoving") and lower <= 0:
            raise InputError(f"A {shape} prior on {name} must start above 0.")
        values = (np.geomspace if lower > 0 else np.linspace)(
            lower, upper, 2 if shape == "uniform" else _NODES
        )
        masses = (shape if callable(shape) else _SHAPES[shape])((values[1:] + values[:-1]) / 2) * np.diff(
            values
        )
        if not (np.all(masses >= 0) and 0 < masses.sum() < np.inf):
            raise InputError(f"The prior on {name} must be finite, not negative, and not zero everywhere.")
        shares = np.append(0.0, np.cumsum(masses))
        return cls("custom" if callable(shape) else shape, values, shares / shares[-1])

    @property
    def lower(self) -> float:
        return float(self.values[0])

    @property
    def upper(self) -> float:
        return float(self.values[-1])

    def quantile(self, shares: RealArray) -> RealArray:
        return np.interp(shares, self.shares, self.values)

    def share_below(self, values: RealArray) -> RealArray:
        return np.interp(values, self.values, self.shares)

    def described(self) -> dict[str, Any]:
        """Enough to make it again, with `from_description`."""
        table = (
            {"values": self.values.tolist(), "shares": self.shares.tolist()} if self.shape == "custom" else {}
        )
        return {"lower": self.lower, "upper": self.upper, "shape": self.shape, **table}

    @classmethod
    def from_description(cls, name: str, stored: Mapping[str, Any]) -> "Distribution":
        if stored["shape"] == "custom":
            return cls("custom", np.array(stored["values"]), np.array(stored["shares"]))
        return cls.chosen(name, (stored["lower"], stored["upper"], stored["shape"]))


@dataclass(frozen=True, eq=False)
class Prior:
    """The parameters' prior is the product of theirs, cut to the model's hull and normalised there."""

    mass: Distribution
    distance: Distribution
    space: ParameterSpace
    parameters: tuple[Distribution, ...]

    @classmethod
    def chosen(cls, space: ParameterSpace, choices: Mapping[str, PriorChoice]) -> "Prior":
        """`choices` must hold `total_mass`; the others have defaults."""
        defaults = {**space.ranges, "total_mass": None, "luminosity_distance": DEFAULT_DISTANCE_MPC}
        if unknown := sorted(set(choices) - set(defaults)):
            raise InputError(f"{unknown[0]} cannot be given a prior. These can: {', '.join(defaults)}.")
        *own, mass, distance = (
            Distribution.chosen(name, choice, "comoving" if name == "luminosity_distance" else "uniform")
            for name, choice in (defaults | dict(choices)).items()
        )
        prior = cls(mass, distance, space, tuple(own))
        if prior.mass.lower <= 0 or prior.distance.lower <= 0 or prior.distance.upper > FARTHEST_MPC:
            raise InputError(
                f"--mass and --distance must be positive, and distances at most {FARTHEST_MPC:g} Mpc."
            )
        for (name, (lower, upper)), each in zip(space.ranges.items(), prior.parameters, strict=True):
            if each.lower < lower - 1e-9 * (upper - lower) or each.upper > upper + 1e-9 * (upper - lower):
                raise InputError(
                    f"The prior on {name} must lie inside the trained range, {lower:.10g} to {upper:.10g}."
                )
        if prior.share_in_hull < 1e-3:
            raise InputError(
                "The priors on the model's parameters lie outside the hull of its runs. Widen them."
            )
        return prior

    def points_at(self, shares: RealArray) -> RealArray:
        points = np.empty_like(shares)
        for axis, each in enumerate(self.parameters):
            points[:, axis] = each.quantile(shares[:, axis])
        return points

    @cached_property
    def sample_points(self) -> RealArray:
        """An even sample of the parameters' prior."""
        points = self.points_at(even_shares(_EVEN_SAMPLE, len(self.parameters)))
        return points[self.space.contains(points)]

    @cached_property
    def share_in_hull(self) -> float:
        return len(self.sample_points) / _EVEN_SAMPLE if len(self.space.facets) else 1.0

    def spread(self, count: int) -> RealArray:
        """About `count` points that fill the prior's region evenly."""
        lower, upper = self.box
        points = lower + (upper - lower) * even_shares(int(count / self.share_in_hull), len(lower))
        return points[self.space.contains(points)] if len(lower) else points[:1]

    @property
    def box(self) -> tuple[RealArray, RealArray]:
        return np.array([each.lower for each in self.parameters]), np.array(
            [each.upper for each in self.parameters]
        )

    @property
    def wraps(self) -> BoolArray:
        """A periodic parameter has edges like any other once its prior is narrower than the period."""
        lower, upper = self.box
        return self.space.periodic & np.isclose(upper - lower, self.space.upper - self.space.lower, rtol=1e-6)

    def by_name(self) -> dict[str, Distribution]:
        own = dict(zip(self.space.names, self.parameters, strict=True))
        return own | {"total_mass": self.mass, "luminosity_distance": self.distance}
