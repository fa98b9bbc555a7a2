"""The one sum over sky, time, inclination, polarisation, phase and distance, whatever gives the overlaps.

A detector sees `h = Re sum_n C_n exp(i m_n a) h_n(t - t_arrival) / D`, where `a = pi/2 - phase`, and
`C_n = F+ (Y_n + Y'_n) + i Fx (Y_n - Y'_n)` holds the antenna pattern and the harmonics of mode n and of its
implied partner. So the waveform enters only through its modes' overlaps, and many extrinsic points can share
one waveform, as in the coherent score of Roulet et al., arXiv:2404.02435.

An extrinsic point has five numbers: the arrival time at the frame's reference detector in seconds from the
trigger, the cosine of the sky's polar angle and its azimuth in that frame, the cosine of the inclination,
and the polarisation angle.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.likelihood.phase_and_distance import marginalise
from wavesmith.likelihood.phase_series import arrival_times, phase_series

_DISTANCE_CELLS = 8192


class Overlaps(Protocol):
    """Of a batch of waveforms at 1 Mpc. Each product is bilinear in the modes, which are complex in time."""

    def __call__(self, arrivals_s: RealArray, wanted: BoolArray) -> tuple[ComplexArray, ComplexArray]:
        """For the `wanted` (waveform, point) of `arrivals_s`, which is (waveform, point, detector):

        `<d|h_n>` as (waveform, point, detector, n), and `<h_n|h_k>` and `<h_n|conj h_k>` for k >= n as
        (waveform, detector, n, k, 2).
        """


class ModePattern(NamedTuple):
    """How each mode depends on the direction in which it leaves the source."""

    orders: IndexArray  # m
    harmonics: RealArray  # Y and Y' as Fourier series in the inclination: mode, Y or Y', cos or sin, multiple


class DistancePrior(Protocol):
    """In Mpc."""

    @property
    def span(self) -> tuple[float, float]: ...
    def cdf(self, values: RealArray) -> RealArray: ...
    def quantile(self, levels: RealArray) -> RealArray: ...


class Marginal(NamedTuple):
    """Each is (waveform, point). The last four are of one draw from the posterior of what was summed over."""

    log_likelihood: RealArray  # of an unbiased estimate of the mean L over phase, distance and the sign of h
    geocentre_s: RealArray  # the arrival time there, from the trigger
    phase: RealArray
    flipped: RealArray  # 1 where h has the other sign, as after a quarter turn of the polarisation
    distance_mpc: RealArray
    drawn_log_likelihood: RealArray


@dataclass(frozen=True, eq=False)
class ExtrinsicSum:
    pattern: ModePattern
    frame: NetworkFrame
    distance: DistancePrior
    snr: float  # sets the grid of phases

    def series(
        self, overlaps: Overlaps, points: RealArray, wanted: BoolArray
    ) -> tuple[ComplexArray, RealArray]:
        """`<d|h>` and `<h|h>` at 1 Mpc as `Re sum_j c_j exp(i j a)`, and the time at the geocentre.

        `points` is (waveform, point, 5), and the series are (waveform, point, `<d|h>` or `<h|h>`, j).
        """
        arrivals_s, geocentre_s = arrival_times(points, self.frame.positions_s, self.frame.reference)
        with_data, with_itself = overlaps(arrivals_s, wanted)
        series = phase_series(with_data, with_itself, points, wanted, *self.pattern, self.frame.tensors)
        return series, geocentre_s

    def marginal(
        self, overlaps: Overlaps, points: RealArray, wanted: BoolArray, random: np.random.Generator
    ) -> Marginal:
        shape = wanted.shape
        deviates = np.empty((*shape, 4))
        deviates[..., 0] = random.uniform(0, 2 * np.pi, shape)
        # Looking values up in order is several times quicker.
        distances = self.distance.quantile(np.sort(random.random(wanted.size)))
        deviates[..., 1] = random.permutation(distances).reshape(shape)
        deviates[..., 2] = random.standard_t(4, shape)
        deviates[..., 3] = random.random(shape)
        series, geocentre_s = self.series(overlaps, points, wanted)
        log_likelihood, pick, distance_mpc, drawn = marginalise(
            series, wanted, self._phase_grid, self._distance_density, *self.distance.span, deviates
        )
        index, flipped = np.divmod(pick, 2)
        phase = (np.pi / 2 - deviates[..., 0] - index * self._phase_step_rad) % (2 * np.pi)
        return Marginal(log_likelihood, geocentre_s, phase, flipped, distance_mpc, drawn)

    @cached_property
    def _distance_density(self) -> RealArray:
        """Per unit of ln D, in even steps of that."""
        nearest, farthest = self.distance.span
        levels = self.distance.cdf(np.geomspace(nearest, farthest, _DISTANCE_CELLS + 1))
        return np.diff(levels) * _DISTANCE_CELLS / math.log(farthest / nearest)

    @cached_property
    def _symmetry(self) -> float:
        """How many times the signal repeats in a turn of the phase."""
        return math.gcd(*self.pattern.orders.tolist()) or math.inf

    @cached_property
    def _phase_count(self) -> int:
        """Three standard deviations of the phase apart, which is as good as a fine grid."""
        return int(np.clip(4 * self.snr / self._symmetry, 8, 512)) if self._symmetry < math.inf else 1

    @property
    def _phase_step_rad(self) -> float:
        return 2 * np.pi / self._symmetry / self._phase_count

    @cached_property
    def _phase_grid(self) -> RealArray:
        """Shape (j, cosine or sine, angle)."""
        orders = np.arange(2 * np.abs(self.pattern.orders).max() + 1)
        angles = np.outer(orders, np.arange(self._phase_count) * self._phase_step_rad)
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)
