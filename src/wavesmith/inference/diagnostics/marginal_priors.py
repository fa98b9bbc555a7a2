"""The prior's density in each of a result's columns, to draw under the posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.inference.cosmology import redshift
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.priors import ISOTROPIC, SHARED
from wavesmith.inference.result import Result
from wavesmith.surrogate.domain import even_shares

_SAMPLES = 60_000
_FEWEST_IN_RANGE = 100


@dataclass(frozen=True, eq=False)
class MarginalPriors:
    result: Result

    def density(self, name: str, edges: RealArray) -> RealArray | None:
        """Between `edges`, and normalised over them. None where the result does not hold enough to tell."""
        if "joint_priors" in self.result.settings:
            return None
        if name in self._independent:
            shares = np.diff(self._independent[name].cdf(edges))
        elif name in self._sample:
            values = self._sample[name]
            if np.sum((edges[0] <= values) & (values <= edges[-1])) < _FEWEST_IN_RANGE:
                return None
            shares = np.histogram(values, edges, weights=self._sample["weight"])[0]
        else:
            return None
        return shares / np.diff(edges) / shares.sum() if shares.sum() else None

    @cached_property
    def _independent(self) -> dict[str, Distribution]:
        """A model's domain ties its parameters together, and a result does not store it."""
        stored = self.result.settings["priors"]
        in_a_box = self.result.of_approximant or len(set(stored) - set(SHARED)) == 1
        given = {
            name: Distribution.from_description(name, each)
            for name, each in stored.items()
            if in_a_box or name in SHARED
        }
        return {name: Distribution.chosen(name, choice) for name, choice in ISOTROPIC.items()} | given

    @cached_property
    def _sample(self) -> dict[str, RealArray]:
        """Even in the logarithm of the mass, and weighted, so that it reaches a light posterior too."""
        priors = {name: each for name, each in self._independent.items() if name not in ISOTROPIC}
        levels = dict(zip(priors, even_shares(_SAMPLES, len(priors)).T, strict=True))
        sample = {name: each.quantile(levels[name]) for name, each in priors.items()}
        mass = priors["total_mass"]
        sample["total_mass"] = masses = mass.lower * (mass.upper / mass.lower) ** levels["total_mass"]
        sample["redshift"], sample["weight"] = (
            redshift(sample["luminosity_distance"]),
            masses * np.exp(mass.log_density(masses)),
        )
        sample["total_mass_source"] = masses / (1 + sample["redshift"])
        if self.result.of_approximant:
            from wavesmith.sources.binary_quantities import (
                mass_columns,
                spin_columns,
            )  # which load LAL's models

            sample |= spin_columns(sample)
            sample |= mass_columns(sample)
        return sample
