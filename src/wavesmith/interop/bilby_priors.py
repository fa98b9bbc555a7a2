"""wavesmith's priors as Bilby's, in which `mass_ratio` is the lighter mass over the heavier."""

from collections.abc import Mapping
from typing import Any

import bilby
import numpy as np

from wavesmith.detector.network import TIME_REACH_S
from wavesmith.inference.distributions import Distribution
from wavesmith.surrogate.domain import ParameterSpace

_HULL_DEPTH = "depth_in_hull"
_EXPONENTS = {"uniform": 0, "log-uniform": -1, "linear": 1, "euclidean": 2}


def with_own_mass_ratio(sample: Mapping[str, Any], space: ParameterSpace) -> Mapping[str, Any]:
    """Takes either convention, since the value says which it is."""
    if "mass_ratio" not in space.names or space.ranges["mass_ratio"][0] < 1:
        return sample
    return {**sample, "mass_ratio": np.maximum(sample["mass_ratio"], np.divide(1, sample["mass_ratio"]))}


def prior_dict(
    distributions: Mapping[str, Distribution], time: float, space: ParameterSpace | None
) -> bilby.core.prior.PriorDict:
    kinds, periods = bilby.core.prior, space.periods if space else {}
    given = {name: _prior(name, each, periods.get(name)) for name, each in distributions.items()}
    defaults = {
        "theta_jn": kinds.Sine(name="theta_jn"),
        "phase": kinds.Uniform(0, 2 * np.pi, "phase", boundary="periodic"),
        "psi": kinds.Uniform(0, np.pi, "psi", boundary="periodic"),
        "ra": kinds.Uniform(0, 2 * np.pi, "ra", boundary="periodic"),
        "dec": kinds.Cosine(name="dec"),
        "geocent_time": kinds.Uniform(time - TIME_REACH_S, time + TIME_REACH_S, "geocent_time"),
    }
    entries = given | defaults | given
    if space is None or space.fills_box:
        return kinds.PriorDict(entries)
    return kinds.PriorDict(
        entries | {_HULL_DEPTH: kinds.Constraint(0, np.inf)}, conversion_function=_HullDepth(space)
    )


def _prior(name: str, distribution: Distribution, period: float | None) -> bilby.core.prior.Prior:
    kinds, values, exponent = bilby.core.prior, distribution.values, _EXPONENTS.get(distribution.shape)
    inverted = name == "mass_ratio" and distribution.lower >= 1
    if distribution.fixed:
        return kinds.DeltaFunction(1 / distribution.lower if inverted else distribution.lower, name)
    density = np.gradient(distribution.cumulative, values)
    if inverted:
        # With q = 1 / Q, p(q) = p(Q) Q^2.
        values, density = 1 / values[::-1], (density * values**2)[::-1]
        exponent = None if exponent is None else -exponent - 2
    lower, upper = float(values[0]), float(values[-1])
    boundary = "periodic" if period and np.isclose(upper - lower, period) else None
    if exponent == 0:
        return kinds.Uniform(lower, upper, name, boundary=boundary)
    if exponent is not None and lower > 0:
        return kinds.PowerLaw(exponent, lower, upper, name, boundary=boundary)
    return kinds.Interped(values, density, name=name, boundary=boundary)


class _HullDepth:
    """A conversion function that can be pickled, for samplers that use several processes."""

    def __init__(self, space: ParameterSpace) -> None:
        self.space = space

    def __call__(self, sample: dict[str, Any]) -> dict[str, Any]:
        if any(name not in sample for name in self.space.names):  # Bilby also draws subsets
            return sample
        own = with_own_mass_ratio(sample, self.space)
        columns = np.broadcast_arrays(*(own[name] for name in self.space.names))
        depth = self.space.depth(np.stack(columns, axis=-1).reshape(-1, len(columns)))
        return {**sample, _HULL_DEPTH: depth.reshape(columns[0].shape)[()]}
