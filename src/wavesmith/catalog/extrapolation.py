"""Extrapolation to infinity: a polynomial in 1/r at each retarded time (Boyle and Mroue, arXiv:0905.3177)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import fft
from scipy.interpolate import CubicSpline

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.run import Run, finite_part

_SLOWEST_LIGHT = 0.25  # the most by which the delay between two radii may differ from their distance
_LAG_STEPS_PER_SAMPLE = 4


def extrapolated(outer: Run, inner_radii: Sequence[float]) -> Run:
    """The run at infinity, from `outer` and the same run at `inner_radii`. Its time is `t - r`.

    The fit is linear in 1/r, and quadratic from four radii on: higher orders magnify numerical error.
    """
    assert outer.at_radius is not None and outer.radius is not None
    runs = [_in_coordinate_time(run) for run in (*map(outer.at_radius, inner_radii), outer)]
    outer_radius = outer.radius
    outer = runs[-1]
    modes = [mode for mode in outer.modes if all(mode in run.modes for run in runs)]
    stored = (run.modes[mode] for run in runs for mode in modes)
    if outer.dominant_mode not in modes or not all(np.array_equal(finite_part(h), h) for h in stored):
        raise InputError(
            f"{outer.path}: cannot be extrapolated, since a radius lacks the dominant mode or holds values "
            "that are not finite. Choose one radius."
        )
    light_time = outer_radius / outer.code_units_per_time_unit
    distances = [light_time - radius / outer.code_units_per_time_unit for radius in inner_radii]
    delays = [*(_delay(run, outer, distance) for run, distance in zip(runs, distances, strict=False)), 0.0]

    # Before light from the source arrives, the radii have nothing in common.
    start = light_time if outer.times[0] >= 0 else -np.inf
    start = max(start, *(run.times[0] + delay for run, delay in zip(runs, delays, strict=True)))
    end = min(run.times[-1] + delay for run, delay in zip(runs, delays, strict=True))
    times = outer.times[(outer.times >= start) & (outer.times <= end)]
    if len(times) < 2:
        raise InputError(f"{outer.path}: its radii share no span of retarded time. Choose one radius.")

    nearness = outer_radius / np.array([*inner_radii, outer_radius])
    weights = np.linalg.pinv(np.vander(nearness, 3 if len(runs) > 3 else 2, increasing=True))[0]
    at_infinity = np.zeros((len(modes), len(times)), complex)
    for run, delay, weight in zip(runs, delays, weights, strict=True):
        at_infinity += weight * _sampled(run, np.array([run.modes[mode] for mode in modes]), times - delay)
    return replace(
        outer, times=times - light_time, modes=dict(zip(modes, at_infinity, strict=True)), radius=np.inf
    )


def _in_coordinate_time(run: Run) -> Run:
    if not run.retarded or run.radius is None:
        return run
    return replace(run, times=run.times + run.radius / run.code_units_per_time_unit, retarded=False)


def _sampled(run: Run, series: ComplexArray, times: RealArray) -> ComplexArray:
    return np.nan_to_num(CubicSpline(run.times, series, axis=-1, extrapolate=False)(times))


def _delay(inner: Run, outer: Run, distance: float) -> float:
    """How much later the signal reaches `outer`. It is measured, since gauges slow light unequally."""
    grid, step = np.linspace(outer.times[0], outer.times[-1], len(outer.times), retstep=True)
    mode = outer.dominant_mode
    early = _sampled(inner, inner.modes[mode], grid - distance)
    late = _sampled(outer, outer.modes[mode], grid)
    if outer.quantity == "strain":  # a memory step or a long inspiral would blunt the peak
        early, late = (np.diff(series, 2) * (early[:-2] * early[2:] != 0) for series in (early, late))
    size = fft.next_fast_len(2 * len(grid))
    spectrum = fft.fftshift(fft.fft(late, size) * fft.fft(early, size).conj())
    match = fft.fftshift(np.abs(fft.ifft(spectrum, _LAG_STEPS_PER_SAMPLE * size)))
    lags = (np.arange(len(match)) - len(match) // 2) * step / _LAG_STEPS_PER_SAMPLE
    best = int(np.where(np.abs(lags) <= _SLOWEST_LIGHT * distance, match, -1.0)[1:-1].argmax()) + 1
    before, peak, after = match[best - 1 : best + 2]
    between = 0.5 * (before - after) / (before - 2 * peak + after) if peak > max(before, after) else 0.0
    return float(distance + lags[best] + between * step / _LAG_STEPS_PER_SAMPLE)
