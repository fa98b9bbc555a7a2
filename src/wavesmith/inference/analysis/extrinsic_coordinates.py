"""Between the prior's quantiles, the extrinsic points of `likelihood.extrinsic`, and Bilby's columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.detector.network import TIME_REACH_S
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.extrinsic import Marginal


@dataclass(frozen=True, eq=False)
class ExtrinsicCoordinates:
    """`levels` end in an axis of two: the quantiles of the sky's polar angle and azimuth in `frame`."""

    frame: NetworkFrame  # fixed to the Earth where the prior limits the sky
    prior: Prior

    def sky(self, levels: RealArray) -> tuple[RealArray, RealArray]:
        """The cosine of the polar angle, and the azimuth."""
        given = self._given(levels)
        return (
            np.sin(given["dec"]) if "dec" in given else 2 * levels[..., 0] - 1,
            # The Earth turns by under 1e-5 rad within the prior on time.
            given["ra"] - self.frame.sidereal_rad if "ra" in given else 2 * np.pi * levels[..., 1],
        )

    def columns(self, levels: RealArray, psi: RealArray, drawn: Marginal) -> dict[str, RealArray]:
        ra, dec, psi = self.frame.to_equatorial(
            *self.sky(levels), psi + drawn.flipped * np.pi / 2, drawn.geocentre_s
        )
        distance, given = self.prior.distance, self._given(levels)
        return {
            "luminosity_distance": np.clip(drawn.distance_mpc, distance.lower, distance.upper),
            "phase": drawn.phase,
            "psi": psi,
            "ra": given.get("ra", ra) % (2 * np.pi),
            "dec": given.get("dec", dec),
            "geocent_time": self.frame.trigger_gps + drawn.geocentre_s,
            "log_likelihood_ratio": drawn.drawn_log_likelihood,
        }

    def within_prior(
        self, marginal: Marginal, wanted: BoolArray, columns: Callable[[BoolArray], dict[str, RealArray]]
    ) -> RealArray:
        """ln L, inside the prior on time and with the joint densities. `columns` are those under a mask."""
        kept = wanted & (np.abs(marginal.geocentre_s) <= TIME_REACH_S) & (marginal.log_likelihood > -np.inf)
        log_likelihoods = np.where(kept, marginal.log_likelihood, -np.inf)
        if self.prior.joint:
            # The distance is a draw from its posterior, so a density may depend on it and stay unbiased.
            with np.errstate(divide="ignore"):
                log_likelihoods[kept] += np.log(self.prior.joint_density(columns(kept)))
        return log_likelihoods

    def _given(self, levels: RealArray) -> dict[str, RealArray]:
        angles = self.prior.angles
        return {
            name: angles[name].quantile(levels[..., axis])
            for axis, name in enumerate(("dec", "ra"))
            if name in angles
        }
