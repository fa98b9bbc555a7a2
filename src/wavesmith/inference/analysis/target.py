"""The posterior as the sampler sees it: coordinates in which the prior is uniform on the unit cube.

They stand for the mass and the source's parameters, which make the waveform, and then for the five numbers
of an extrinsic point (`likelihood.extrinsic`). The likelihood is summed over the rest.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.detector.network import TIME_REACH_S
from wavesmith.inference.analysis.extrinsic_coordinates import ExtrinsicCoordinates
from wavesmith.inference.analysis.scan import Scan
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.extrinsic import ExtrinsicSum, Marginal
from wavesmith.likelihood.overlaps.grids import Region
from wavesmith.likelihood.overlaps.tables import Tables
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import fit_to_weights

_EXTRINSIC_COORDINATES = 5
_GUIDE_DRAWS = 40_000


@dataclass(frozen=True, eq=False)
class TabulatedTarget:
    tables: Tables
    frame: NetworkFrame  # fixed to the Earth where the prior limits the sky
    prior: Prior
    region: Region
    snr: float

    @property
    def slow_dimensions(self) -> int:
        return 1 + len(self.prior.parameters)

    @property
    def dimensions(self) -> int:
        return self.slow_dimensions + _EXTRINSIC_COORDINATES

    @property
    def group_size(self) -> int:
        return self.tables.points_per_waveform

    @property
    def periodic_axes(self) -> list[int]:
        azimuth = [] if "ra" in self.prior.angles else [self.slow_dimensions + 2]
        return [*(1 + np.flatnonzero(self.prior.wraps)).tolist(), *azimuth, self.slow_dimensions + 4]

    def evaluate(
        self, cube: RealArray, wanted: BoolArray, random: np.random.Generator
    ) -> tuple[RealArray, float, RealArray]:
        """The details are the fields of a `Marginal`."""
        masses, parameters = self._intrinsic(cube[:, 0])
        overlaps = self.tables.overlaps(masses, parameters)
        marginal = self._sum.marginal(overlaps, self._extrinsic(cube), wanted, random)
        details, wanted = np.stack(marginal, axis=-1), wanted & self.prior.space.contains(parameters)[:, None]
        log_likelihoods = self._coordinates.within_prior(
            marginal, wanted, lambda kept: self.columns(cube[kept], details[kept])
        )
        return log_likelihoods, self._log_prior_mass, details

    def columns(self, cube: RealArray, details: RealArray) -> dict[str, RealArray]:
        """Physical parameters, under Bilby's names."""
        masses, parameters = self._intrinsic(cube)
        seen = self._coordinates.columns(cube[:, -4:-2], np.pi / 2 * cube[:, -1], Marginal(*details.T))
        given = self.prior.angles.get("theta_jn")
        inclination = given.quantile(cube[:, -2]) if given else np.arccos(2 * cube[:, -2] - 1)
        own = dict(zip(self.prior.space.names, parameters.T, strict=True))
        return own | {"total_mass": masses, "theta_jn": inclination} | seen

    def guide(self, scan: Scan, random: np.random.Generator, rough: bool = False) -> Mixture:
        """A proposal over all the masses, times and delays at which the scan heard anything."""
        cube = random.random((_GUIDE_DRAWS // (4 if rough else 1), self.dimensions))
        points = self._extrinsic(cube)
        delays = self.frame.delays_s(points[:, 1], points[:, 2])
        arrivals = points[:, :1] + delays - delays[:, [self.frame.reference]]
        # The coarse grid can lose a tenth of ln L, so the scan must not choose between peaks that close.
        softened = scan.log_likelihood(self._intrinsic(cube)[0], arrivals) / (1 + 0.05 * scan.bound.max())
        heard = fit_to_weights(cube, softened, random, most=4 if rough else 12)
        return Mixture.blend((0.7, heard), (0.3, Mixture.over_cube(self.dimensions)))

    def weight_at_edges(self, cube: RealArray, weights: RealArray) -> RealArray:
        """Within 2% of each side of the region: (mass or time, lower or upper)."""
        levels = cube[:, [0, self.slow_dimensions]]
        return np.column_stack([weights @ (levels < 0.02), weights @ (levels > 0.98)])

    def _intrinsic(self, cube: RealArray) -> tuple[RealArray, RealArray]:
        lower, upper = self._mass_levels
        masses = self.prior.mass.quantile(lower + (upper - lower) * cube[:, 0])
        return masses, self.prior.points_at(cube[:, 1 : self.slow_dimensions])

    def _extrinsic(self, cube: RealArray) -> RealArray:
        """A quarter turn of polarisation only flips the sign of h, which is summed over."""
        start_s, end_s = self.region.times_s
        spans = np.array([end_s - start_s, 2, 2 * np.pi, 2, np.pi / 2])
        points = cube[..., self.slow_dimensions :] * spans + np.array([start_s, -1, 0, -1, 0])
        if given := self.prior.angles:
            points[..., 1], points[..., 2] = self._coordinates.sky(cube[..., -4:-2])
            if "theta_jn" in given:
                points[..., 3] = np.cos(given["theta_jn"].quantile(cube[..., -2]))
        return points

    @cached_property
    def _coordinates(self) -> ExtrinsicCoordinates:
        return ExtrinsicCoordinates(self.frame, self.prior)

    @cached_property
    def _sum(self) -> ExtrinsicSum:
        return ExtrinsicSum(self.tables.pattern, self.frame, self.prior.distance, self.snr)

    @cached_property
    def _mass_levels(self) -> RealArray:
        return self.prior.mass.cdf(np.array(self.region.masses))

    @cached_property
    def _log_prior_mass(self) -> float:
        """The region is only a part of the prior, whose normalisation must not change with it."""
        fraction = np.ptp(self._mass_levels) * np.ptp(self.region.times_s) / (2 * TIME_REACH_S)
        return math.log(max(fraction, 1e-300)) - self.prior.log_normalisation
