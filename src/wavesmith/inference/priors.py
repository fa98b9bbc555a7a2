"""The prior of an analysis. By default it is the Proca paper's, with isotropic sky and orientation.

`p = p_M(M) p_D(D) prod_i p_i(theta_i) prod_j g_j / Z` inside the source's domain, and 0 outside. Each `p` is
a `Distribution`, each `g` is a user's joint density of several parameters, and Z normalises the product.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.detector.network import TIME_REACH_S
from wavesmith.inference.cosmology import FARTHEST_MPC
from wavesmith.inference.distributions import Distribution, PriorChoice
from wavesmith.surrogate.domain import ParameterSpace, even_shares

DEFAULT_DISTANCE_MPC = (10.0, 10000.0)
ISOTROPIC = {
    "theta_jn": (0.0, math.pi, "sine"),
    "ra": (0.0, 2 * math.pi, "uniform"),
    "dec": (-math.pi / 2, math.pi / 2, "cosine"),
}
SHARED = ("total_mass", "luminosity_distance", *ISOTROPIC)  # by every source
_EVEN_SAMPLE = 50_000
_JOINT_SAMPLE, _LEAST_IN_JOINT = 200_000, 1000  # the second bounds the error of Z at 3%

# Under a name, a `PriorChoice`; under a tuple of names, a function of that many arrays.
PriorChoices = Mapping[Any, PriorChoice]


@dataclass(frozen=True, eq=False)
class Prior:
    mass: Distribution  # total, in solar masses, in the detector frame
    distance: Distribution  # in Mpc
    space: ParameterSpace
    parameters: tuple[Distribution, ...]
    angles: Mapping[str, Distribution] = field(default_factory=dict)  # those that are not isotropic
    joint: Mapping[tuple[str, ...], Callable[..., RealArray]] = field(default_factory=dict)

    @classmethod
    def chosen(cls, space: ParameterSpace, choices: PriorChoices) -> Prior:
        """`choices` must hold `total_mass`; the others have defaults."""
        joint = {names: density for names, density in choices.items() if isinstance(names, tuple)}
        single = {name: choice for name, choice in choices.items() if name not in joint}
        defaults = {**space.ranges, "total_mass": None, "luminosity_distance": DEFAULT_DISTANCE_MPC}
        known = [*defaults, *ISOTROPIC]
        if unknown := sorted(set(single).union(*joint) - set(known)):
            raise InputError(f"{unknown[0]} cannot be given a prior. These can: {', '.join(known)}.")
        for name, (lower, upper, _) in ISOTROPIC.items():
            each = Distribution.chosen(name, single.get(name, lower))
            shift = min(max(each.lower, -upper), upper) if name == "ra" else 0.0  # its range may pass 0
            if each.lower < lower + shift or each.upper > upper + shift or each.lower > upper:
                raise InputError(f"The prior on {name} is in radians, from {lower:.6g} to {upper:.6g}.")
        shapes = {"luminosity_distance": "comoving", **{name: each[2] for name, each in ISOTROPIC.items()}}
        made = {
            name: Distribution.chosen(name, choice, shapes.get(name, "uniform"))
            for name, choice in (defaults | single).items()
        }
        own = tuple(made.pop(name) for name in space.names)
        prior = cls(made.pop("total_mass"), made.pop("luminosity_distance"), space, own, made, joint)
        prior._check()
        return prior

    def _check(self) -> None:
        if self.mass.lower <= 0 or self.distance.lower <= 0 or self.distance.upper > FARTHEST_MPC:
            raise InputError(
                f"--mass and --distance must be positive, and distances at most {FARTHEST_MPC:g} Mpc."
            )
        for (name, (lower, upper)), each in zip(self.space.ranges.items(), self.parameters, strict=True):
            if each.lower < lower - 1e-9 * (upper - lower) or each.upper > upper + 1e-9 * (upper - lower):
                raise InputError(
                    f"The prior on {name} must lie inside the trained range, {lower:.10g} to {upper:.10g}."
                )
        if self.fraction_in_domain < 1e-3:
            raise InputError(
                "The priors on the model's parameters lie outside the hull of its runs. Widen them."
            )
        _ = self.log_normalisation

    def by_name(self) -> dict[str, Distribution]:
        own = dict(zip(self.space.names, self.parameters, strict=True))
        return own | {"total_mass": self.mass, "luminosity_distance": self.distance, **self.angles}

    def described(self) -> dict[str, Any]:
        """For a result's settings. A joint density is a function, so only its parameters can be stored."""
        joint = {"joint_priors": [list(names) for names in self.joint]} if self.joint else {}
        return {"priors": {name: each.described() for name, each in self.by_name().items()}, **joint}

    @property
    def limits_sky(self) -> bool:
        return "ra" in self.angles or "dec" in self.angles

    def angle(self, name: str) -> Distribution:
        return self.angles.get(name) or Distribution.chosen(name, ISOTROPIC[name])

    def points_at(self, levels: RealArray) -> RealArray:
        """The source's parameters at these quantiles: (point, parameter)."""
        points = np.empty_like(levels)
        for axis, each in enumerate(self.parameters):
            points[:, axis] = each.quantile(levels[:, axis])
        return points

    @cached_property
    def sample_points(self) -> RealArray:
        """An even sample of the parameters' prior, without its joint densities."""
        points = self.points_at(even_shares(_EVEN_SAMPLE, len(self.parameters)))
        return points[self.space.contains(points)]

    @cached_property
    def fraction_in_domain(self) -> float:
        return 1.0 if self.space.fills_box else len(self.sample_points) / _EVEN_SAMPLE

    def joint_density(self, columns: Mapping[str, RealArray]) -> RealArray:
        """`prod_j g_j`."""
        product = np.ones(len(next(iter(columns.values()))))
        for names, density in self.joint.items():
            try:
                values = np.broadcast_to(np.asarray(density(*map(columns.get, names)), float), product.shape)
                if not np.all((values >= 0) & (values < np.inf)):
                    raise ValueError("it gave a negative or infinite density, or NaN")
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"The joint prior on {', '.join(names)} must be a function of {len(names)} arrays "
                    f"({error})."
                ) from error
            product = product * values
        return product

    @cached_property
    def log_normalisation(self) -> float:
        """ln Z, by a quasi-random sum."""
        if not self.joint:
            return math.log(self.fraction_in_domain)
        names = list(dict.fromkeys(sum(self.joint, self.space.names)))
        every = {name: self.angle(name) for name in ISOTROPIC} | self.by_name()
        levels = even_shares(_JOINT_SAMPLE, len(names))
        columns = {name: every[name].quantile(row) for name, row in zip(names, levels.T, strict=True)}
        columns |= {"ra": columns["ra"] % (2 * np.pi)} if "ra" in columns else {}
        inside = self.space.contains(self.points_at(levels[:, : len(self.parameters)]))
        values = self.joint_density(columns) * inside
        if not values.sum() ** 2 > _LEAST_IN_JOINT * values @ values:
            raise InputError(
                f"The joint prior on {', '.join(sum(self.joint, ()))} fills too little of their ranges to be "
                "normalised. Give each of them a range around it."
            )
        return math.log(values.mean())

    def log_density(self, columns: Mapping[str, RealArray]) -> RealArray:
        """Per unit of each column that is not fixed, `phase`, `psi` and `geocent_time` among them."""
        total = np.log(self.joint_density(columns) / (2 * np.pi * np.pi * 2 * TIME_REACH_S))
        for name, each in ({name: self.angle(name) for name in ISOTROPIC} | self.by_name()).items():
            values = (
                each.lower + (columns[name] - each.lower) % (2 * np.pi) if name == "ra" else columns[name]
            )
            total += each.log_density(values)
        return total - self.log_normalisation

    def spread(self, count: int) -> RealArray:
        """About `count` points that fill the parameters' region evenly."""
        lower, upper = np.reshape([(each.lower, each.upper) for each in self.parameters], (-1, 2)).T
        points = lower + (upper - lower) * even_shares(int(count / self.fraction_in_domain), len(lower))
        return points[self.space.contains(points)] if len(lower) else points[:1]

    @cached_property
    def box(self) -> tuple[RealArray, RealArray]:
        """The lower and the upper corner around the parameters' region."""
        lower, upper = np.reshape([each.span for each in self.parameters], (-1, 2)).T
        return lower, upper

    @property
    def wraps(self) -> BoolArray:
        """A periodic parameter has edges like any other once its prior is narrower than the period."""
        lower, upper = self.box
        return self.space.periodic & np.isclose(upper - lower, self.space.upper - self.space.lower, rtol=1e-6)
