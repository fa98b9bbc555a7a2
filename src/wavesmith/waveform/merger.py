"""Finding the merger in one mode: where it is, whether it has rung down, and where the junk ends.

`locate_merger` takes raw samples and is robust but rough. `gaussian_fit` and `crest_time` then
give a peak time that varies smoothly from run to run.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.waveform.modes import circularity

_SMOOTHING_M = 6.0  # bridges the nulls of a real mode, yet keeps junk and merger apart
_JUNK_LASTS_M = 60.0  # junk peaks within this time of light's first arrival from the source
_MOST_SAMPLES = 200_000


@dataclass(frozen=True)
class Merger:
    """Times are on the series' own axis."""

    time: float
    quiet_time: float  # when the junk has died down; the first sample where there is none
    final_level: float  # the envelope at the end of the series, as a share of its peak
    circularity: float  # +1 where the phase rises through the merger, -1 where it falls


def locate_merger(times: RealArray, series: ComplexArray, light_arrives: float | None = None) -> Merger:
    """`light_arrives` is when junk can first reach the observer; the first sample by default."""
    count = int(np.clip(times[-1] - times[0], 16, _MOST_SAMPLES))
    grid, step = np.linspace(times[0], times[-1], count, retstep=True)
    even = np.interp(grid, times, np.where(np.isfinite(series), series, 0.0))
    envelope = np.sqrt(gaussian_filter1d(np.abs(even) ** 2, _SMOOTHING_M / max(step, 1.0), mode="nearest"))
    junk_ends = np.searchsorted(grid, (times[0] if light_arrives is None else light_arrives) + _JUNK_LASTS_M)

    peak = int(envelope.argmax())
    if peak < junk_ends < count:
        # The loudest burst comes early. It is junk if another rises clearly after it.
        after = envelope[peak:]
        risen = np.where(after > 3 * np.minimum.accumulate(after), after, 0.0)
        if risen.max() > 0.1 * envelope[peak]:
            peak += int(risen.argmax())

    # Only a dip behind something louder counts: the silence before the junk arrives does not.
    before = envelope[: peak + 1]
    in_dip = before < 0.5 * np.maximum.accumulate(np.where(np.arange(peak + 1) <= junk_ends, before, 0.0))
    dip = np.where(in_dip, before, np.inf)
    quiet = int(np.argmax(dip <= 2 * dip.min()))
    return Merger(
        time=float(grid[peak]),
        quiet_time=float(grid[quiet]),
        final_level=float(envelope[-1] / envelope[peak]) if envelope[peak] > 0 else 1.0,
        circularity=circularity(even[np.abs(grid - grid[peak]) < max(50.0, 4 * step)]),
    )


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
        return np.column_stack([slope * guess[2], bell, -slope * (times - guess[0])])

    inverse_width = np.sqrt(np.pi) / np.trapezoid(shape, times)
    fit = least_squares(residual, [near, 1.0, inverse_width], jacobian, method="lm", ftol=1e-12, xtol=1e-12)
    return float(fit.x[0]), float(fit.x[1] * scale), float(1 / abs(fit.x[2]))


def crest_time(times: RealArray, amplitude: RealArray, near: float) -> float:
    """The peak of an inspiral, whose long rise would drag a Gaussian's centre far ahead of it.

    It is the maximum of a quartic fitted to `ln |h|` under a Gaussian weight that follows it.
    """
    width_m = 5.0
    close = np.abs(times - near) < 12 * width_m
    times, log_amplitude = times[close], np.log(np.maximum(amplitude[close], 1e-6 * amplitude.max()))
    crest = float(times[log_amplitude.argmax()])
    for _ in range(4):
        offset = (times - crest) / width_m
        fit = np.polynomial.polynomial.polyfit(offset, log_amplitude, 4, w=np.exp(-0.5 * offset**2))
        if fit[2] < 0:
            crest += width_m * float(np.clip(-fit[1] / (2 * fit[2]), -0.5, 0.5))
    return crest


def inspiral_start(times: RealArray, series: ComplexArray) -> float:
    """When an inspiral has shed its junk and any taper. `times` is even, with the peak at 0.

    Amplitude and frequency are near power laws in the time to merger. The junk ends where they stop
    straying from that trend by more than the later inspiral does.
    """
    inspiral = times < -100.0
    if inspiral.sum() < 200:
        return float(times[0])
    times, series = times[inspiral], series[inspiral]
    frequency = np.abs(np.gradient(np.unwrap(np.angle(series)), times))
    late = times > 0.6 * times[0]
    last_stray = 0
    for values in (np.abs(series), frequency):
        logarithm = gaussian_filter1d(np.log(values + 1e-6 * values.max()), 2.0, mode="nearest")
        trend = np.polynomial.Polynomial.fit(np.log(-times[late]), logarithm[late], 2)
        residual = logarithm - trend(np.log(-times))
        # The trend is extrapolated, so its slow error is removed too.
        residual -= gaussian_filter1d(residual, 40.0 / (times[1] - times[0]), mode="reflect")
        strays = np.flatnonzero(~late & (np.abs(residual) > max(2 * np.abs(residual[late]).max(), 0.01)))
        last_stray = max(last_stray, strays.max(initial=0))
    return float(times[last_stray])
