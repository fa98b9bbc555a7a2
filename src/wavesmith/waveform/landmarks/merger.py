"""Finding the merger in one mode: where it is, and whether it has rung down.

`locate_merger` takes raw samples and is robust but rough, and `same_burst` keeps a family of runs to one of
several bursts. `gaussian_fit` and `crest_time` then give a peak time that varies smoothly from run to run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import leastsq

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith.waveform.landmarks.junk import junk_burst
from wavesmith.waveform.modes import circularity
from wavesmith.waveform.resampling import ramp

_SMOOTHING_M = 6.0  # bridges the nulls of a real mode, yet keeps junk and merger apart
_MOST_SAMPLES = 200_000
_NEAR_TIE, _STILL_LOUD = 0.7, 0.15  # of the loudest burst


@dataclass(frozen=True)
class Merger:
    """Times are on the series' own axis."""

    time: float
    final_level: float  # the envelope at the end of the series, as a share of its peak
    circularity: float  # +1 where the phase rises through the merger, -1 where it falls


def envelope_of(amplitude: RealArray, step_m: float = 1.0) -> RealArray:
    return np.sqrt(gaussian_filter1d(amplitude**2, _SMOOTHING_M / max(step_m, 1.0), mode="nearest"))


def falling_part(series: ComplexArray) -> ComplexArray:
    """The part of evenly sampled data whose phase falls. It gives a real mode an envelope and a phase."""
    size, length = len(series), fft.next_fast_len(2 * len(series))
    edge = ramp(np.arange(size) / 15)
    return fft.ifft(fft.fft(series * edge * edge[::-1], length) * (fft.fftfreq(length) < 0))[:size]


def locate_merger(times: RealArray, series: ComplexArray, light_arrives: float | None = None) -> Merger:
    """The loudest burst that is not junk. `light_arrives` is the t at which t - r = 0, if known."""
    count = int(np.clip(times[-1] - times[0], 16, _MOST_SAMPLES))
    grid, step = np.linspace(times[0], times[-1], count, retstep=True)
    even = np.interp(grid, times, np.where(np.isfinite(series), series, 0.0))
    envelope = envelope_of(np.abs(even), step)

    peak = int(envelope.argmax())
    if peak < (junk_ends := junk_burst(grid, np.abs(even), envelope, light_arrives)[1]):
        # The junk is the loudest. A merger must then rise clearly after it.
        after = envelope[junk_ends:]
        risen = np.where(after > 3 * np.minimum.accumulate(after), after, 0.0)
        if risen.max() > 0.03 * envelope[peak]:
            peak = junk_ends + int(risen.argmax())
    return Merger(
        time=float(grid[peak]),
        final_level=float(envelope[-1] / envelope[peak]) if envelope[peak] > 0 else 1.0,
        circularity=circularity(even[np.abs(grid - grid[peak]) < max(50.0, 4 * step)]),
    )


def same_burst(envelopes: Sequence[RealArray]) -> list[int]:
    """The sample at which each envelope's merger peaks: its loudest burst, unless bursts trade places.

    Where they may, it is the last or the first above some share of the loudest. Such a rule must stand clear
    of the bursts that it passes over. Of those that do, the one wins that most often picks the loudest.
    """
    places, heights, rival = _bursts(envelopes, _maxima)
    if rival > _NEAR_TIE:
        places, heights, rival = _bursts(envelopes, _distinct_maxima)
    loudest = [int(each.argmax()) for each in heights]
    best, most = loudest, 0.0
    for direction, bonus in ((-1, 0.3), (1, 0.0)) if rival > _NEAR_TIE else ():
        # Where a run is still loud at that end, its last burst is not known, and it keeps its loudest.
        whole = [
            run for run, each in enumerate(envelopes) if each[::direction][0] <= _STILL_LOUD * each.max()
        ]
        for least in (0.6, 0.4, 0.25) if len(whole) > len(envelopes) / 2 else ():
            picks, passed = list(loudest), 0.05
            for run in whole:
                order = np.arange(len(heights[run]))[::direction]
                first = int(np.argmax(heights[run][order] >= least))
                picks[run], passed = int(order[first]), heights[run][order[:first]].max(initial=passed)
            margin = min(heights[run][picks[run]] for run in whole) / passed
            agreed = float(np.mean(np.equal(picks, loudest)))
            if margin > 1.25 / rival and agreed >= 0.2 and agreed + bonus > most:
                best, most = picks, agreed + bonus
    return [int(each[index]) for each, index in zip(places, best, strict=True)]


def _bursts(
    envelopes: Sequence[RealArray], find: Callable[[RealArray], IndexArray]
) -> tuple[list[IndexArray], list[RealArray], float]:
    """Each envelope's bursts, their heights over its loudest, and the highest of all that come second."""
    levels = [envelope / (envelope.max() or 1.0) for envelope in envelopes]
    places = [find(np.pad(level, 1, constant_values=-1.0)) - 1 for level in levels]
    heights = [level[each] for level, each in zip(levels, places, strict=True)]
    return places, heights, max(np.sort(each)[:-1].max(initial=0.0) for each in heights)


def _maxima(level: RealArray) -> IndexArray:
    return np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] >= level[2:])) + 1


def _distinct_maxima(level: RealArray) -> IndexArray:
    """Ripples on a plateau are no bursts."""
    from scipy.signal import find_peaks  # slow to import, and seldom needed

    return find_peaks(level, prominence=0.04)[0]


def gaussian_fit(times: RealArray, amplitude: RealArray, near: float) -> tuple[float, float, float]:
    """`(t0, A, s)` of the least-squares fit `A exp(-(t - t0)^2 / s^2)`, equation 2 of the Proca paper."""
    scale = amplitude.max()
    if scale == 0:
        return near, 0.0, np.inf
    shape = amplitude / scale

    def residual(guess: RealArray) -> RealArray:
        return guess[1] * np.exp(-(((times - guess[0]) * guess[2]) ** 2)) - shape

    def jacobian(guess: RealArray) -> RealArray:
        offset = (times - guess[0]) * guess[2]
        bell = np.exp(-(offset**2))
        slope = 2 * guess[1] * bell * offset
        return np.array([slope * guess[2], bell, -slope * (times - guess[0])])

    start = [near, 1.0, np.sqrt(np.pi) / np.trapezoid(shape, times)]
    fit = leastsq(residual, start, Dfun=jacobian, full_output=True, col_deriv=True, ftol=1e-12, xtol=1e-12)[0]
    return float(fit[0]), float(fit[1] * scale), float(1 / abs(fit[2]))


def crest_time(times: RealArray, amplitude: RealArray, near: float, reach_m: float = 15.0) -> float:
    """The peak of an inspiral, whose long rise would drag a Gaussian's centre far ahead of it.

    It is the maximum of a quartic fitted to `ln |h|` under a Gaussian weight that follows it, from
    the highest sample within `reach_m` of `near`.
    """
    width_m = 5.0
    close = np.abs(times - near) < 12 * width_m
    times, log_amplitude = times[close], np.log(np.maximum(amplitude[close], 1e-6 * amplitude.max()))
    crest = float(times[np.where(np.abs(times - near) < reach_m, log_amplitude, -np.inf).argmax()])
    for _ in range(4):
        offset = (times - crest) / width_m
        fit = np.polynomial.polynomial.polyfit(offset, log_amplitude, 4, w=np.exp(-0.5 * offset**2))
        if fit[2] < 0:
            crest += width_m * float(np.clip(-fit[1] / (2 * fit[2]), -0.5, 0.5))
    return crest
