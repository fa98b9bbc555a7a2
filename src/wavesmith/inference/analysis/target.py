"""The posterior as the sampler sees it: coordinates in which the prior is uniform on the unit cube.

They stand for the mass, the model's parameters, the arrival time at the reference detector, the two sky
angles of the network's frame, the inclination and the polarisation. The kernel marginalises the rest.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith.detector.network import TIME_REACH_S
from wavesmith.inference.analysis.scan import Region, Scan
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.kernel import marginal_log_likelihoods
from wavesmith.likelihood.overlaps.tables import Tables
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import fit_to_weights

_VIEW_COORDINATES = 5
_DISTANCE_CELLS = 8192
_GUIDE_DRAWS = 40_000


@dataclass(frozen=True, eq=False)
class Posterior:
    tables: Tables
    region: Region
    snr: float

    @property
    def prior(self) -> Prior:
        return self.tables.prior

    @property
    def shared(self) -> int:
        return 1 + len(self.prior.parameters)

    @property
    def dimensions(self) -> int:
        return self.shared + _VIEW_COORDINATES

    @cached_property
    def members(self) -> int:
        """About as much work on the views as on the mass and parameters that they share."""
        size = self.tables.arrays.with_data.shape[3]
        return 2 ** int(np.clip(np.log2((size + 4 ** len(self.prior.parameters) / 4) / 12), 0, 3))

    @property
    def periodic_axes(self) -> list[int]:
        return [*(1 + np.flatnonzero(self.prior.wraps)).tolist(), self.shared + 2, self.shared + 4]

    def evaluate(
        self, shares: RealArray, wanted: BoolArray, random: np.random.Generator
    ) -> tuple[RealArray, RealArray]:
        """The details are the picked phase, sign, distance and ln L, and the time at the geocentre."""
        masses, parameters = self._intrinsic(shares[:, 0])
        shape = wanted.shape
        chances = np.empty((*shape, 4))
        chances[..., 0] = random.uniform(0, 2 * np.pi, shape)
        chances[..., 1] = self._draw_distances(random, shape)
        chances[..., 2] = random.standard_t(4, shape)
        chances[..., 3] = random.random(shape)
        out = np.zeros((*shape, 5))
        marginal_log_likelihoods(
            self.tables.arrays,
            self.tables.positions(masses, parameters),
            self._views(shares),
            wanted,
            self.tables.frame.reference,
            self._phase_grid,
            self._distance_density,
            self.prior.distance.lower,
            self.prior.distance.upper,
            chances,
            out,
        )
        allowed = (np.abs(out[..., 4]) <= TIME_REACH_S) & self.prior.space.contains(parameters)[:, None]
        log_likelihoods = np.where(allowed, out[..., 0] + self._log_prior_share, -np.inf)
        index, out[..., 1] = np.divmod(out[..., 1], 2)
        out[..., 0] = (np.pi / 2 - chances[..., 0] - index * self._phase_step_rad) % (2 * np.pi)
        return log_likelihoods, out

    def columns(self, shares: RealArray, details: RealArray) -> dict[str, RealArray]:
        """Physical parameters, under Bilby's names."""
        masses, parameters = self._intrinsic(shares)
        _, cos_polar, azimuth, cos_inclination, psi = self._views(shares).T
        phase, flipped, distance, log_likelihood, geocentre_s = details.T
        ra, dec, psi = self.tables.frame.to_equatorial(
            cos_polar, azimuth, psi + flipped * np.pi / 2, geocentre_s
        )
        return dict(zip(self.prior.space.names, parameters.T, strict=True)) | {
            "total_mass": masses,
            "luminosity_distance": distance,
            "theta_jn": np.arccos(cos_inclination),
            "phase": phase,
            "psi": psi,
            "ra": ra,
            "dec": dec,
            "geocent_time": self.tables.frame.trigger_gps + geocentre_s,
            "log_likelihood_ratio": log_likelihood,
        }

    def guide(self, scan: Scan, random: np.random.Generator, rough: bool = False) -> Mixture:
        """A proposal over all the masses, times and delays at which the scan heard anything."""
        shares = random.random((_GUIDE_DRAWS // (4 if rough else 1), self.dimensions))
        views, frame = self._views(shares), self.tables.frame
        delays = frame.delays_s(views[:, 1], views[:, 2])
        arrivals = views[:, :1] + delays - delays[:, [frame.reference]]
        # The coarse grid can lose a tenth of ln L, so the scan must not choose between peaks that close.
        softened = scan.log_likelihood(self._intrinsic(shares)[0], arrivals) / (1 + 0.05 * scan.bound.max())
        return fit_to_weights(shares, softened, random, most=4 if rough else 12)

    def share_at_edges(self, points: RealArray, weights: RealArray) -> RealArray:
        """The weight within 2% of each side of the region: (mass or time, lower or upper)."""
        shares = points[:, [0, self.shared]]
        return np.column_stack([weights @ (shares < 0.02), weights @ (shares > 0.98)])

    def _intrinsic(self, shares: RealArray) -> tuple[RealArray, RealArray]:
        lower, upper = self._mass_shares
        masses = self.prior.mass.quantile(lower + (upper - lower) * shares[:, 0])
        return masses, self.prior.points_at(shares[:, 1 : self.shared])

    def _views(self, shares: RealArray) -> RealArray:
        """A quarter turn of polarisation only flips the sign of h, which the kernel sums over."""
        start_s, end_s = self.region.times_s
        spans = np.array([end_s - start_s, 2, 2 * np.pi, 2, np.pi / 2])
        return shares[..., self.shared :] * spans + np.array([start_s, -1, 0, -1, 0])

    @cached_property
    def _mass_shares(self) -> RealArray:
        return self.prior.mass.share_below(np.array(self.region.masses))

    @cached_property
    def _log_prior_share(self) -> float:
        """The region is only a part of the prior, whose normalisation must not change with it."""
        share = np.ptp(self._mass_shares) * np.ptp(self.region.times_s) / (2 * TIME_REACH_S)
        return math.log(max(share, 1e-300) / self.prior.share_in_hull)

    @cached_property
    def _distance_shares(self) -> RealArray:
        distance = self.prior.distance
        return distance.share_below(np.geomspace(distance.lower, distance.upper, _DISTANCE_CELLS + 1))

    @cached_property
    def _distance_density(self) -> RealArray:
        distance = self.prior.distance
        return np.diff(self._distance_shares) * _DISTANCE_CELLS / math.log(distance.upper / distance.lower)

    def _draw_distances(self, random: np.random.Generator, shape: tuple[int, ...]) -> RealArray:
        # Looking values up in order is several times quicker.
        shares = np.sort(random.random(math.prod(shape)))
        return random.permutation(self.prior.distance.quantile(shares)).reshape(shape)

    @cached_property
    def _phase_count(self) -> int:
        """Three standard deviations of the phase apart, which is as good as a fine grid."""
        return int(np.clip(4 * self.snr / self._symmetry, 8, 512)) if self._symmetry < math.inf else 1

    @cached_property
    def _symmetry(self) -> float:
        """How many times the signal repeats in a turn of the phase."""
        return math.gcd(*self.tables.arrays.orders.tolist()) or math.inf

    @property
    def _phase_step_rad(self) -> float:
        return 2 * np.pi / self._symmetry / self._phase_count

    @cached_property
    def _phase_grid(self) -> RealArray:
        orders = np.arange(2 * np.abs(self.tables.arrays.orders).max() + 1)
        angles = np.outer(orders, np.arange(self._phase_count) * self._phase_step_rad)
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)
