"""The overall sign of a binary's modes, which sources choose differently, measured from their phases.

A rotation about z multiplies h_lm by exp(i m angle), and so leaves h44 / h22^2, h33^2 / h22^3 and
h21^2 / h22 alone. A change of sign turns each by pi. At leading post-Newtonian order, and in LAL's sign,
all three are negative for strain (Blanchet et al., arXiv:0802.1249) and so positive for psi4.

Each measure gives +1 for LAL's sign, -1 for the other, and 0 where it cannot tell. The phase of (2,2) falls.
"""

from collections.abc import Mapping

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith.waveform.frames.rotation import in_frame, is_tilted, radiated_axis, source_frame
from wavesmith.waveform.modes import Mode, Quantity

_BEFORE_PEAK = np.arange(-1200.0, 0.0, 2.0)  # in the run's unit of time; holds the last orbits
_CYCLES_BEFORE_PEAK = np.arange(8.5, 1.0, -1.0)
_AXIS_HOLDS = 250.0  # a precessing orbit keeps its axis for about this long
_FEWEST_CYCLES = 3
_STEADY = 0.8  # the mean of the unit phasor along the real axis
_H44_OVER_H22 = (0.008, 0.2)  # in strain: 0.75 (1 - 3 eta) v^2 at leading order
_AUDIBLE = 0.02  # of (2,2)
_H21_AT_PEAK_RAD = 1.45  # arg(h21^2 / h22) of black holes without precession; see docs/formats.md
_H21_TOLERANCE_RAD = 0.6


def sign_in_inspiral(
    times: RealArray, modes: Mapping[Mode, ComplexArray], quantity: Quantity, peak_time: float
) -> int:
    """From the last orbits of a quasi-circular inspiral, seen along z or, failing that, along their axis."""
    sign = _sign_about_z(times, modes, quantity, peak_time)
    if sign or any((ell, m) not in modes for ell in (2, 4) for m in range(-ell, ell + 1)):
        return sign
    samples = np.unique(_before_peak(times, peak_time))
    last = samples[times[samples] > peak_time - _AXIS_HOLDS][:-10]
    if len(last) < 20:
        return 0
    axis = radiated_axis(times[last], {(2, m): modes[2, m][last] for m in range(-2, 3)})
    axes = source_frame(axis / np.abs(axis).max(), None)
    if not is_tilted(axes, 0.1):
        return 0
    turned = in_frame({mode: series[samples] for mode, series in modes.items() if mode[0] in (2, 4)}, axes)
    return _sign_about_z(times[samples], turned, quantity, times[samples[-1]])


def _before_peak(times: RealArray, peak_time: float) -> IndexArray:
    return times.searchsorted(peak_time + _BEFORE_PEAK[peak_time + _BEFORE_PEAK > times[0]])


def _sign_about_z(
    times: RealArray, modes: Mapping[Mode, ComplexArray], quantity: Quantity, peak_time: float
) -> int:
    """From (4,4), unless (3,3) contradicts it."""
    late = _last_orbits(times, modes[2, 2], quantity, peak_time)
    if late is None:
        return 0
    h22, h44 = modes[2, 2][late], modes[4, 4][late]
    lal_sign, frequency_ratio_squared = (-1, 1.0) if quantity == "strain" else (1, 4.0)
    share = np.abs(h44).sum() / np.abs(h22).sum() / frequency_ratio_squared
    if not _H44_OVER_H22[0] < share < _H44_OVER_H22[1]:
        return 0
    sign = _steady_sign(np.angle(h44) - 2 * np.angle(h22))
    if (3, 3) in modes and np.abs(h33 := modes[3, 3][late]).sum() > _AUDIBLE * np.abs(h22).sum():
        sign *= _steady_sign(2 * np.angle(h33) - 3 * np.angle(h22)) != -sign
    return lal_sign * sign


def sign_at_black_hole_merger(times: RealArray, strain: Mapping[Mode, ComplexArray], peak_time: float) -> int:
    """From (2,1) at the peak, for quasi-circular black holes that do not precess. Times are in M."""
    near = np.flatnonzero(np.abs(times - peak_time) < 20)
    peak = near[np.abs(strain[2, 2][near]).argmax()] if len(near) > 2 else None
    if peak is None or peak in (near[0], near[-1]):
        return 0
    h22, h21 = strain[2, 2][peak], strain[2, 1][peak]
    along = np.cos(2 * np.angle(h21) - np.angle(h22) - _H21_AT_PEAK_RAD)
    is_clear = abs(h21) > _AUDIBLE * abs(h22) and abs(along) > np.cos(_H21_TOLERANCE_RAD)
    return int(np.sign(along)) if is_clear else 0


def _steady_sign(phase_rad: RealArray) -> int:
    along = np.cos(phase_rad).mean()
    return int(np.sign(along)) if abs(along) > _STEADY else 0


def _last_orbits(times: RealArray, h22: ComplexArray, quantity: Quantity, peak: float) -> IndexArray | None:
    """Samples from the last cycles before the plunge, where those chirp as a quasi-circular orbit's do.

    Each cycle is shorter than the one before, and |h22| grows about as omega^(2/3).
    """
    samples = _before_peak(times, peak)
    if len(samples) < 20:
        return None
    series = h22[samples]
    turns = np.cumsum(np.angle(series[1:] * series[:-1].conj())[::-1]) / (-2 * np.pi)
    cycles_to_peak = np.maximum.accumulate(turns)  # backwards in time, like `back`
    back = samples[-2::-1]
    marks = _CYCLES_BEFORE_PEAK[cycles_to_peak[-1] > _CYCLES_BEFORE_PEAK + 0.5]
    # A short run's first cycles hold junk, so the window shrinks until it is clean.
    for first in range(len(marks) - _FEWEST_CYCLES):
        edges = cycles_to_peak.searchsorted(marks[first:])
        periods = np.diff(np.interp(marks[first:], cycles_to_peak, times[back]))
        if not ((periods[1:] < 0.99 * periods[:-1]) & (periods[1:] > 0.6 * periods[:-1])).all():
            continue
        early, late = (np.abs(h22[back[end:start]]).mean() for start, end in (edges[:2], edges[-2:]))
        exponent = np.log(late / early) / np.log(periods[0] / periods[-1])
        if abs(exponent - (2 / 3 if quantity == "strain" else 8 / 3)) < 0.45:
            return back[edges[-1] : edges[0]]
    return None
