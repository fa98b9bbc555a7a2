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
    ) -> tuple[RealArray, RealArray]:
        """The details are the fields of a `Marginal`."""
        masses, parameters = self._intrinsic(cube[:, 0])
        overlaps = self.tables.overlaps(masses, parameters)
        marginal = self._sum.marginal(overlaps, self._extrinsic(cube), wanted, random)
        allowed = (np.abs(marginal.geocentre_s) <= TIME_REACH_S) & self.prior.space.contains(parameters)[
            :, None
        ]
        log_likelihoods = np.where(allowed & wanted, marginal.log_likelihood + self._log_prior_mass, -np.inf)
        details = np.stack(marginal, axis=-1)
        if self.prior.joint:
            # The distance is a draw from its posterior, so a density may depend on it and stay unbiased.
            kept = log_likelihoods > -np.inf
            with np.errstate(divide="ignore"):
                log_likelihoods[kept] += np.log(
                    self.prior.joint_density(self.columns(cube[kept], details[kept]))
                )
        return log_likelihoods, details

    def columns(self, cube: RealArray, details: RealArray) -> dict[str, RealArray]:
        """Physical parameters, under Bilby's names."""
        masses, parameters = self._intrinsic(cube)
        _, cos_polar, azimuth, cos_inclination, psi = self._extrinsic(cube).T
        drawn = Marginal(*details.T)
        ra, dec, psi = self.frame.to_equatorial(
            cos_polar, azimuth, psi + drawn.flipped * np.pi / 2, drawn.geocentre_s
        )
        columns = dict(zip(self.prior.space.names, parameters.T, strict=True)) | {
            "total_mass": masses,
            "luminosity_distance": np.clip(
                drawn.distance_mpc, self.prior.distance.lower, self.prior.distance.upper
            ),
            "theta_jn": np.arccos(cos_inclination),
            "phase": drawn.phase,
            "psi": psi,
            "ra": ra,
            "dec": dec,
            "geocent_time": self.frame.trigger_gps + drawn.geocentre_s,
            "log_likelihood_ratio": drawn.drawn_log_likelihood,
        }
        given = self._given_angles(cube)
        return columns | given | ({"ra": given["ra"] % (2 * np.pi)} if "ra" in given else {})

    def guide(self, scan: Scan, random: np.random.Generator, rough: bool = False) -> Mixture:
        """A proposal over all the masses, times and delays at which the scan heard anything."""
        cube = random.random((_GUIDE_DRAWS // (4 if rough else 1), self.dimensions))
        points = self._extrinsic(cube)
        delays = self.frame.delays_s(points[:, 1], points[:, 2])
        arrivals = points[:, :1] + delays - delays[:, [self.frame.reference]]
        # The coarse grid can lose a tenth of ln L, so the scan must not choose between peaks that close.
        softened = scan.log_likelihood(self._intrinsic(cube)[0], arrivals) / (1 + 0.05 * scan.bound.max())
        return fit_to_weights(cube, softened, random, most=4 if rough else 12)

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
        for name, angles in self._given_angles(cube).items():
            if name == "ra":  # the Earth turns by under 1e-5 rad within the prior on time
                points[..., 2] = angles - self.frame.sidereal_rad
            else:
                points[..., 1 if name == "dec" else 3] = np.sin(angles) if name == "dec" else np.cos(angles)
        return points

    def _given_angles(self, cube: RealArray) -> dict[str, RealArray]:
        axes = {"dec": -4, "ra": -3, "theta_jn": -2}
        return {name: each.quantile(cube[..., axes[name]]) for name, each in self.prior.angles.items()}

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
