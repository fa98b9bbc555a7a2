"""A coarse matched-filter search over the whole prior, to learn which masses and times can matter.

Each detector is fitted alone, with its modes' amplitudes and phases free. Apart from what the coarse grid
loses, the sum over detectors therefore lies above the coherent ln L.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wavesmith._util.arrays import RealArray
from wavesmith._util.parallel import thread_map
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.inference.planning import trusted_above_hz
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.overlaps.correlator import Correlator
from wavesmith.likelihood.overlaps.grids import MassGrid, Region, check_table_size, turning_rates
from wavesmith.likelihood.overlaps.linear_form import LinearForm
from wavesmith.surrogate.model import WaveformFamily

EARTH_RADIUS_S = 0.0214
_TOLERANCE = 0.15
_TURN_RAD = 1.0
_WEAK_MODE = 0.01  # a mode with less of the power cannot take a large amplitude
_ONLY_NOISE_BELOW = 30.0


@dataclass(frozen=True, eq=False)
class MatchedFilter:
    """Each detector's own ln L, for some templates and over the arrival time."""

    times_s: RealArray
    by_detector: RealArray  # detector, template, time
    network: Network
    earth_fixed: bool  # whether the frame must be, for a prior on the sky

    @cached_property
    def peaks(self) -> RealArray:
        """Each detector's best ln L."""
        return self.by_detector.max(axis=(1, 2))

    @cached_property
    def frame(self) -> NetworkFrame:
        names, gps = self.network.detectors, self.network.trigger_gps
        if self.earth_fixed:
            return replace(NetworkFrame.earth_fixed(names, gps), reference=int(self.peaks.argmax()))
        return NetworkFrame.of(names, self.peaks, gps)

    @cached_property
    def bound(self) -> RealArray:
        """Over template and time at the reference detector, with the others free within the light time."""
        total = np.zeros(self.by_detector.shape[1:])
        for values, light_s in zip(self.by_detector, self.frame.light_times_s, strict=True):
            reach = int(np.ceil(light_s / self._step_s))
            padded = np.pad(values, ((0, 0), (reach, reach)))
            total += sliding_window_view(padded, len(self.times_s), axis=1).max(axis=1)
        return total

    @property
    def _step_s(self) -> float:
        return float(self.times_s[1] - self.times_s[0])


@dataclass(frozen=True, eq=False)
class Scan(MatchedFilter):
    """A template is a mass of `grid`, with the best of the model's parameters."""

    grid: MassGrid

    def region(self, best_log_likelihood: float) -> Region:
        """All that comes near `best_log_likelihood`, allowing for what the grid loses."""
        near = self.bound >= min(0.88 * best_log_likelihood - 18, self.bound.max())
        rows, columns = np.flatnonzero(near.any(axis=1)), np.flatnonzero(near.any(axis=0))
        masses = self.grid.mass_at(np.clip([rows[0] - 1, rows[-1] + 1], 0, self.grid.count - 1))
        times = self.times_s[np.clip([columns[0] - 2, columns[-1] + 2], 0, len(self.times_s) - 1)]
        return Region((float(masses[0]), float(masses[1])), (float(times[0]), float(times[1])))

    def lightest_supported(self) -> float | None:
        """About three standard deviations below the best mass; None where noise could explain the best."""
        best = self.bound.max()
        if best < _ONLY_NOISE_BELOW:
            return None
        lightest = np.argmax(self.bound.max(axis=1) > 0.99 * best - 4.5)
        return float(self.grid.mass_at(np.maximum(lightest - 0.5, 0)))

    def log_likelihood(self, masses: RealArray, arrivals_s: RealArray) -> RealArray:
        """The nearest node's values, summed; `arrivals_s` has a column for each detector."""
        rows = np.clip(np.round(self.grid.position(masses)).astype(int), 0, self.grid.count - 1)
        columns = np.clip(
            np.round((arrivals_s - self.times_s[0]) / self._step_s).astype(int), 0, len(self.times_s) - 1
        )
        return self.by_detector[np.arange(len(self.by_detector)), rows[:, None], columns].sum(axis=1)


def scan_prior(source: WaveformFamily, network: Network, prior: Prior, only_trusted: bool) -> Scan:
    """With `only_trusted`, each mass uses only the frequencies at which the model is trusted there."""
    span = prior.mass.span
    form = LinearForm.of(source, prior, network, span, _TOLERANCE)
    masses = np.geomspace(*span, 6)
    by_mass, by_time = turning_rates(form, network, masses, order=1)
    grid = MassGrid.spanning(masses, by_mass, _TURN_RAD)
    reach_s = TIME_REACH_S + EARTH_RADIUS_S
    count = int(2 * reach_s * np.clip(by_time.max() / _TURN_RAD, 200, 4000)) + 2
    times, step_s = np.linspace(-reach_s, reach_s, count, retstep=True)
    detectors = len(network.detectors)
    check_table_size(
        8.0 * detectors * count * grid.count + Correlator.bytes_needed(network, count, step_s),
        "Narrow --mass or the band.",
    )
    correlator = Correlator.of(
        form, network, span[0], np.full(detectors, -reach_s), step_s, count, as_spline=False
    )

    # One row for the real and one for the imaginary part of each mode of each example.
    owner = np.repeat(np.eye(len(form.modes), dtype=np.float32), np.diff(form.blocks), axis=1)
    parts = (form.examples[:, None].astype(np.float32) * owner[:, None]).reshape(
        len(form.examples), -1, form.size
    )
    identity = np.eye(parts.shape[1])

    def best_at(mass: float) -> RealArray:
        with_data, with_itself = correlator.at_mass(
            mass, trusted_above_hz(source, mass) if only_trusted else 0.0
        )
        gram = (parts @ with_itself[:, None] @ parts.mT).astype(float)
        ridge = _WEAK_MODE * gram.max(axis=(2, 3), keepdims=True) + 1e-30
        filters = np.linalg.solve(np.linalg.cholesky(gram + ridge * identity), parts).astype(np.float32)
        snr = (filters.reshape(detectors, -1, form.size) @ with_data.mT).reshape(*filters.shape[:3], count)
        return 0.5 * np.einsum("depk,depk->dek", snr, snr).max(axis=1)

    by_detector = np.stack(thread_map(best_at, grid.masses), axis=1)
    return Scan(times, by_detector, network, prior.limits_sky, grid)
