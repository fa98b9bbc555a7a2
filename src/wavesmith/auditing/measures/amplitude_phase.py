"""The curves on which runs are compared with one another, chosen so that precession drops out.

They are ln |h| and the unwrapped arg h of a mode. A fault that scales the mode is then a
hump or a ramp added to a curve, and neither the run's loudness nor its orientation matters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.robust import rms
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.frames.coprecessing import coprecessing, halves, tilted_below
from wavesmith.waveform.modes import Mode, partner

# Curves are compared within their group:
#   own         the mode, in the co-precessing frame if need be
#   precessing  an (l,l) mode whose precession cannot be taken out
#   tilted      the symmetric half of a precessing mode with m < l
#   implied     its other half, over what the other modes imply for it
Group = Literal["own", "precessing", "tilted", "implied"]


@dataclass(frozen=True, eq=False)
class AmplitudePhase:
    group: Group
    series: ComplexArray  # (time,), as are the others, in steps of 1 M
    log_amplitude: RealArray
    phase_rad: RealArray


def amplitudes_and_phases(trace: Trace, mode: Mode, span: slice, noise: float) -> Iterator[AmplitudePhase]:
    """Those that hold a fair part of the mode in `span`. `noise` is the catalog's floor for it."""
    ell, m, frame = mode[0], abs(mode[1]), trace.frame
    amplitude = trace.amplitude(mode, span)
    floor = max(limits.CURVE_FLOOR * float(amplitude.max()), limits.CURVE_OVER_NOISE * noise)
    whole = rms(amplitude)
    if whole < limits.CURVE_OVER_NOISE * floor or trace.is_memory(mode) or not has_trusted_frame(trace, span):
        return
    if m < ell and partner(mode) not in trace.modes and not trace.is_aligned:
        return  # with no partner to untangle it, the mode beats through nulls
    even, odd = halves(trace.modes, mode, span)
    if rms(even) > limits.LEAST_EVEN_HALF * whole:
        series = untilted(trace, mode, span)
        if not _cancels(trace, mode, np.abs(series[trace.times[span] < 10])):
            own: Group = "own" if trace.is_undone else "precessing"
            yield _plain("tilted" if not trace.is_aligned and m < ell else own, series, floor)
    if frame and m == ell - 1 and ell in frame.witnesses and rms(odd) > limits.LEAST_ODD_HALF * whole:
        top = halves(trace.modes, (ell, ell), span)[0]
        implied = np.array([tilted_below(ell, top, tilt[span]) for tilt in frame.witnesses[ell]])
        # In psi4 the tilt's rate of change adds to the tilt, by an amount that depends on l.
        turning = np.abs(np.gradient(frame.tilt[span]) * top**2) / (np.abs(np.gradient(top)) + 1e-20)
        unsure = 8 * np.sqrt(2 * ell) * turning if trace.run.quantity == "psi4" else 0.0
        # Near a null of the tilt, a difference counts against the mode's usual size.
        usual = 0.3 * np.abs(top) * rms(odd) / (rms(top) or 1.0)
        yield _relative(odd, implied, np.abs(even) + floor + unsure + usual)


def untilted(trace: Trace, mode: Mode, span: slice) -> ComplexArray:
    """The symmetric half of a mode; of an (l,l) mode, in the co-precessing frame."""
    if trace.frame is None or mode[0] != mode[1]:
        return trace.symmetric(mode, span)
    return coprecessing(mode[0], halves(trace.modes, mode, span)[0], trace.frame.tilt[span])


def mixes(mode: Mode) -> bool:
    """Whether a lower l has this m too, and so rings in this mode as well."""
    return mode[0] > max(2, abs(mode[1]))


def has_trusted_frame(trace: Trace, span: slice) -> bool:
    """Whether the tilt is small enough to be undone, wherever the run is loud."""
    if trace.frame is None:
        return True
    loud = trace.amplitude(trace.dominant, span) > limits.TILT_NEEDED_ABOVE * trace.height
    return bool(trace.frame.trusted[span][loud].all())


def _plain(group: Group, series: ComplexArray, floor: float) -> AmplitudePhase:
    turn = series[1:] * series[:-1].conj()
    # Where the mode fades into the floor, its phase goes on at the mean rate of the rest.
    mean_rad = np.angle(turn.sum())
    steps_rad = np.angle(turn * np.exp(-1j * mean_rad) + floor**2) + mean_rad
    phase_rad = np.cumsum(np.append(0.0, steps_rad))
    return AmplitudePhase(group, series, np.log(np.hypot(np.abs(series), floor)), phase_rad)


def _relative(series: ComplexArray, implied: ComplexArray, floor: RealArray) -> AmplitudePhase:
    """Only what every witness disputes counts, so that a fault in a witness does not show here."""
    ratios = np.log((series * implied.conj() + floor**2) / (np.abs(implied) ** 2 + floor**2) + 1e-6)
    agreed = [np.clip(0.0, part.min(axis=0), part.max(axis=0)) for part in (ratios.real, ratios.imag)]
    return AmplitudePhase("implied", series, *agreed)


def _cancels(trace: Trace, mode: Mode, rising: RealArray) -> bool:
    """A weak mode of odd m passes through a null where unequal masses and unequal spins cancel in it."""
    weak = mode[1] % 2 == 1 and rising.max(initial=0.0) < limits.CANCELLING_MODE * trace.height
    return weak and bool(np.any(rising < limits.CANCELLING_DIP * np.maximum.accumulate(rising)))
