"""The error bar: the mismatch, and the error in amplitude, to expect against a new simulation.

Its shape over parameter space is the variance of the Gaussian processes behind the dominant mode, over
the waveform's power there. Its size is calibrated on the nearest runs that were held out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.held_out import HeldOut
from wavesmith.surrogate.translators import Kernel
from wavesmith.waveform.modes import Mode

_LEAST_NOISE_RATIO = 1e-12  # below it, rounding decides the variance
_LEAST_MISMATCH = 1e-15
_MEAN_VARIANCE = 1.0  # stands for the unknown mean, relative to the process's own variance


@dataclass(frozen=True, eq=False)
class Process:
    """A Gaussian process; `variance` is in units of the waveform's summed square."""

    kernel: Kernel
    noise_ratio: float
    variance: float

    @property
    def noise(self) -> float:
        return self.variance * max(self.noise_ratio, _LEAST_NOISE_RATIO)

    @property
    def total_variance(self) -> float:
        return self.variance * (1 + _MEAN_VARIANCE)

    def prior(self, points: RealArray, others: RealArray) -> RealArray:
        return self.variance * (self.kernel(points, others) + _MEAN_VARIANCE)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    space: ParameterSpace
    nodes: RealArray
    processes: tuple[Process, ...]
    # The paper's methods have errors of their own, which only the held-out runs show.
    follows_processes: bool
    calibration_points: RealArray
    log_ratios: RealArray  # of each held-out mismatch to what was expected of it

    @classmethod
    def calibrated(
        cls,
        space: ParameterSpace,
        nodes: RealArray,
        processes: tuple[Process, ...],
        follows_processes: bool,
        tests: Sequence[IndexArray],
        mismatches: RealArray,
        powers: RealArray,
    ) -> "Uncertainty":
        """`tests` are the groups of nodes that were held out together, and `powers` the nodes' own.

        `mismatches` are the outcomes, in the order of the nodes; NaN marks those to ignore.
        """
        tested = np.concatenate(tests)
        order = np.argsort(tested, kind="stable")
        usable = np.isfinite(mismatches)
        self = cls(space, nodes, processes, follows_processes, nodes[tested[order]][usable], np.zeros(0))
        expected = np.ones(len(tested))
        if follows_processes:
            # A group's covariance given the rest is the inverse of its block of the inverse covariance.
            variances = [
                np.sum(
                    [(np.linalg.pinv(whitener[:, test]) ** 2).sum(axis=1) for whitener in self.whiteners],
                    axis=0,
                )
                for test in tests
            ]
            expected = as_mismatch(np.concatenate(variances), powers[tested])[order]
        return replace(self, log_ratios=np.log(np.maximum(mismatches, _LEAST_MISMATCH) / expected)[usable])

    @cached_property
    def whiteners(self) -> list[RealArray]:
        """For each process, W with `W.T @ W` the inverse of the nodes' covariance."""
        whiteners = []
        for process in self.processes:
            values, vectors = np.linalg.eigh(process.prior(self.nodes, self.nodes))
            whiteners.append((vectors / np.sqrt(np.maximum(values, 0) + process.noise)).T)
        return whiteners

    def mismatch(self, points: RealArray, powers: RealArray) -> RealArray:
        return np.minimum(self._shape(points, powers) * self.calibration(points), 1.0)

    def amplitude_error(
        self, points: RealArray, powers: RealArray, mismatches: RealArray, errors: RealArray
    ) -> RealArray:
        """`mismatches` and `errors` are the outcomes at `calibration_points`. The latter may be NaN."""
        expected = np.maximum(mismatches, _LEAST_MISMATCH) / np.exp(self.log_ratios)
        known = np.isfinite(errors)
        ratios, weights = (errors / np.sqrt(expected))[known], self._nearness(points)[:, known]
        local = (weights @ ratios + ratios.mean()) / (weights.sum(axis=1) + 1)
        # A normal error's standard deviation is sqrt(pi / 2) times its mean size.
        return np.sqrt(np.pi / 2 * self._shape(points, powers)) * local

    def _shape(self, points: RealArray, powers: RealArray) -> RealArray:
        return as_mismatch(self.variance(points), powers) if self.follows_processes else np.ones(len(points))

    def variance(self, points: RealArray) -> RealArray:
        total = np.zeros(len(points))
        for process, whitener in zip(self.processes, self.whiteners, strict=True):
            explained = ((whitener @ process.prior(self.nodes, points)) ** 2).sum(axis=0)
            total += np.maximum(process.total_variance - explained, 0) + process.noise
        return total

    def calibration(self, points: RealArray) -> RealArray:
        """The mean ratio among the nearest held-out runs, drawn towards that of them all."""
        weights = self._nearness(points)
        local = (weights @ self.log_ratios + self.log_ratios.mean()) / (weights.sum(axis=1) + 1)
        # The mean of a scattered ratio lies above its geometric mean.
        return np.exp(local + min(self.log_ratios.var() / 2, np.log(1.5)))

    def _nearness(self, points: RealArray) -> RealArray:
        tested = self.space.embedded(self.calibration_points)
        gaps = np.sort(np.linalg.norm(tested[:, None] - tested, axis=2), axis=1)
        reach = np.median(gaps[:, min(3, len(tested) - 1)]) or 1.0
        return 1 / (1 + (np.linalg.norm(self.space.embedded(points)[:, None] - tested, axis=2) / reach) ** 6)


def calibrating(held_out: HeldOut, mode: Mode, follows_processes: bool) -> BoolArray:
    """The held-out runs that set the error bar's size.

    A process expects more of an error where it extrapolates; a plain average over neighbours does not.
    """
    usable = ~held_out.extrapolated | follows_processes | held_out.extrapolated.all()
    return usable & np.isfinite(held_out.mismatches[mode])


def as_mismatch(variance: RealArray, powers: RealArray) -> RealArray:
    return variance / (2 * powers + variance)
