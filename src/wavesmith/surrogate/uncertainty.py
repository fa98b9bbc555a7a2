"""The error bar: the mismatch, and the error in amplitude, to expect against a new simulation.

With V the summed posterior variance, `k(x, x) - k(x, X) K^-1 k(X, x)`, of the Gaussian processes behind the
dominant mode, and P that mode's power, the mismatch goes as `V / (2 P + V)` and the amplitude error as its
root (for V, see Rasmussen and Williams, Gaussian Processes for Machine Learning, section 2.2). Their sizes
are calibrated on the nearest runs that were held out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.held_out import HeldOut
from wavesmith.surrogate.interpolants import RadialKernel
from wavesmith.waveform.modes import Mode

_LEAST_NOISE_RATIO = 1e-12  # below it, rounding decides the variance
_LEAST_MISMATCH = 1e-15
_MEAN_VARIANCE = 1.0  # stands for the unknown mean, relative to the process's own variance


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A Gaussian process; `variance` is in units of the waveform's summed square."""

    kernel: RadialKernel
    noise_ratio: float
    variance: float

    @property
    def noise(self) -> float:
        return self.variance * max(self.noise_ratio, _LEAST_NOISE_RATIO)

    def variance_left(self, explained: RealArray) -> RealArray:
        """At each point, given its part of `Uncertainty.explained`."""
        return self.variance * (1 + _MEAN_VARIANCE) - (explained**2).sum(axis=0)

    def prior(self, points: RealArray, others: RealArray) -> RealArray:
        return self.variance * (self.kernel(points, others) + _MEAN_VARIANCE)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    space: ParameterSpace
    nodes: RealArray  # (run, parameter)
    processes: tuple[GaussianProcess, ...]
    # The paper's methods have errors of their own, which only the held-out runs show.
    follows_processes: bool
    calibration_points: RealArray = field(default_factory=lambda: np.empty(0))
    log_ratios: RealArray = field(default_factory=lambda: np.empty(0))  # of held-out to expected mismatch

    def calibrated(
        self, held_out: HeldOut, mode: Mode, tests: Sequence[IndexArray], powers: RealArray
    ) -> Uncertainty:
        """`tests` are the groups of nodes that were held out together, and `powers` the nodes' own."""
        tested, used = np.concatenate(tests), self._calibrating(held_out, mode)
        expected = np.ones(len(tested))
        if self.follows_processes:
            # A group's covariance given the rest is the inverse of its block of the inverse covariance.
            variances = [
                np.sum([(np.linalg.pinv(each[:, test]) ** 2).sum(axis=1) for each in self.whiteners], axis=0)
                for test in tests
            ]
            order = np.argsort(tested, kind="stable")  # that of `held_out`
            expected = as_mismatch(np.concatenate(variances), powers[tested])[order]
        log_ratios = np.log(np.maximum(held_out.mismatches[mode], _LEAST_MISMATCH) / expected)
        return replace(self, calibration_points=held_out.points[used], log_ratios=log_ratios[used])

    def _calibrating(self, held_out: HeldOut, mode: Mode) -> BoolArray:
        """A process expects more of an error where it extrapolates; a plain mean of neighbours does not."""
        usable = ~held_out.extrapolated | self.follows_processes | held_out.extrapolated.all()
        return usable & np.isfinite(held_out.mismatches[mode])

    @cached_property
    def whiteners(self) -> list[RealArray]:
        """For each process, W with `W.T @ W` the inverse of the nodes' covariance."""
        whiteners = []
        for process in self.processes:
            values, vectors = np.linalg.eigh(process.prior(self.nodes, self.nodes))
            whiteners.append((vectors / np.sqrt(np.maximum(values, 0) + process.noise)).T)
        return whiteners

    def mismatch(self, points: RealArray, powers: RealArray) -> RealArray:
        # The mean of a scattered ratio lies above its geometric mean.
        log_ratio = self._local_mean(points, self.log_ratios) + min(self.log_ratios.var() / 2, np.log(1.5))
        return np.minimum(self._shape(points, powers) * np.exp(log_ratio), 1.0)

    def amplitude_error(
        self, points: RealArray, powers: RealArray, held_out: HeldOut, mode: Mode
    ) -> RealArray:
        used = self._calibrating(held_out, mode)
        errors = held_out.amplitude_errors[mode][used]
        expected = np.maximum(held_out.mismatches[mode][used], _LEAST_MISMATCH) / np.exp(self.log_ratios)
        local = self._local_mean(points, errors / np.sqrt(expected))
        # A normal error's standard deviation is sqrt(pi / 2) times its mean size.
        return np.sqrt(np.pi / 2 * self._shape(points, powers)) * local

    def _shape(self, points: RealArray, powers: RealArray) -> RealArray:
        return as_mismatch(self.variance(points), powers) if self.follows_processes else np.ones(len(points))

    def variance(self, points: RealArray) -> RealArray:
        pairs = zip(self.processes, self.explained(points), strict=True)
        left = (np.maximum(each.variance_left(known), 0) + each.noise for each, known in pairs)
        return sum(left, np.zeros(len(points)))

    def explained(self, points: RealArray) -> Iterator[RealArray]:
        """For each process, E as (node, point): the runs take `E.T @ E` off the points' covariance."""
        for process, whitener in zip(self.processes, self.whiteners, strict=True):
            yield whitener @ process.prior(self.nodes, points)

    def _local_mean(self, points: RealArray, values: RealArray) -> RealArray:
        """Of the finite `values` at the nearest calibration points, drawn towards the mean of them all."""
        tested, known = self.space.embedded(self.calibration_points), np.isfinite(values)
        gaps = np.sort(np.linalg.norm(tested[:, None] - tested, axis=2), axis=1)
        reach = np.median(gaps[:, min(3, len(tested) - 1)]) or 1.0
        distances = np.linalg.norm(self.space.embedded(points)[:, None] - tested[known], axis=2)
        weights = 1 / (1 + (distances / reach) ** 6)
        return (weights @ values[known] + values[known].mean()) / (weights.sum(axis=1) + 1)


def as_mismatch(variance: RealArray, powers: RealArray) -> RealArray:
    return variance / (2 * powers + variance)
