"""Where a run's peak is, and where its junk ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from wavesmith.arrays import BoolArray, ComplexArray, RealArray
from wavesmith.catalog.run import Run
from wavesmith.checks.robust import FEWEST_PEERS, spread
from wavesmith.waveform.merger import crest_time, inspiral_start, locate_merger
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.sampling import even_grid, ramp

_JUNK_M = (120.0, 300.0)  # the least and the most that is skipped, from light's first arrival
_SHORTEST_JUNK_M = 50.0  # of a run that merges soon after it starts
_ROTATING = 0.9


@dataclass(frozen=True)
class Landmarks:
    """Times are on the run's own axis."""

    dominant: Mode
    peak: float
    half_fallen: float  # when the amplitude is last at half its peak
    junk_ends: float
    rotates: bool


def oscillating(run: Run, mode: Mode, times: RealArray, series: ComplexArray) -> ComplexArray:
    """The rate of change of an m = 0 strain, which leaves its memory behind; any other mode as it is."""
    return np.gradient(series, times) if run.quantity == "strain" and mode[1] == 0 else series


def falling_part(series: ComplexArray) -> ComplexArray:
    """The part of evenly sampled data whose phase falls. It gives a real mode an envelope and a phase."""
    size, length = len(series), fft.next_fast_len(2 * len(series))
    edge = ramp(np.arange(size) / 15)
    return fft.ifft(fft.fft(series * edge * edge[::-1], length) * (fft.fftfreq(length) < 0))[:size]


def find_landmarks(run: Run) -> Landmarks:
    """`run` holds finite values only."""
    dominant, grid = _leading_mode(run), even_grid(run.times[0], run.times[-1], 1.0)
    family = {
        mode: oscillating(run, mode, grid, np.interp(grid, run.times, series))
        for mode, series in run.modes.items()
        if mode == dominant or (mode[0] == dominant[0] and mode[1] != 0 != dominant[1])
    }
    light_arrives = max(run.times[0], run.light_arrives or -np.inf)
    merger = locate_merger(grid, family[dominant], light_arrives)
    rotates = abs(merger.circularity) > _ROTATING
    power = sum(np.abs(series) ** 2 for series in family.values())
    if not rotates:
        power = sum(np.abs(falling_part(part)) ** 2 for h in family.values() for part in (h, h.conj()))
    amplitude = np.sqrt(power) * (grid > merger.time - 40) + 1e-300
    peak = float(np.clip(crest_time(grid, amplitude, merger.time), grid[0], grid[-1]))

    junk_lasts = inspiral_start(grid - peak, family[dominant] + 1e-300) + peak + 50 - light_arrives
    junk_ends = max(
        light_arrives + np.clip(junk_lasts, *_JUNK_M), run.metadata.get("relaxation_time", -np.inf)
    )
    junk_ends = min(junk_ends, max(peak - 100, light_arrives + _SHORTEST_JUNK_M), max(peak - 20, grid[0]))
    half_fallen = grid[np.flatnonzero(amplitude >= 0.5 * amplitude.max())[-1]]
    return Landmarks(dominant, peak, float(half_fallen), float(junk_ends), rotates)


def _leading_mode(run: Run) -> Mode:
    """The dominant mode, but (2,2) where a tilt or memory has made another mode of l = 2 louder."""
    dominant = run.dominant_mode
    if dominant[0] != 2 or (2, 2) not in run.modes:
        return dominant
    travelled = {mode: np.abs(np.diff(run.modes[mode])).sum() for mode in (dominant, (2, 2))}
    return (2, 2) if travelled[2, 2] > (0.2 if dominant[1] else 1.0) * travelled[dominant] else dominant


def with_true_peaks(marks: Sequence[Landmarks], peers: BoolArray) -> list[Landmarks]:
    """A bump before the merger can outgrow it. The decay then shows where the other runs would peak."""
    delays = np.array([mark.half_fallen - mark.peak for mark in marks])
    if peers.sum() < FEWEST_PEERS:
        return list(marks)
    typical = np.median(delays[peers])
    longest = typical + max(10.0, 5 * float(spread(delays[peers] - typical)))
    return [
        replace(mark, peak=float(mark.half_fallen - typical)) if longest < delay < typical + 70 else mark
        for mark, delay in zip(marks, delays, strict=True)
    ]
