"""The curves on which runs are compared with one another, chosen so that precession drops out.

A view is the logarithm of a mode's amplitude, and its phase. A fault that scales the mode is then a
hump or a ramp added to a curve, and neither the run's loudness nor its orientation matters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.robust import rms
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.frames.coprecessing import coprecessing, halves, tilted_below
from wavesmith.waveform.modes import Mode, partner

_FLOOR = 0.015  # of a mode's peak: below it a curve is flattened, since a plot would show nothing there

# Views are compared within their group:
#   own      the mode, in the co-precessing frame if need be
#   tangled  an (l,l) mode whose precession cannot be taken out
#   tilted   the symmetric half of a precessing mode with m < l
#   implied  its other half, over what the other modes imply for it
Group = Literal["own", "tangled", "tilted", "implied"]


@dataclass(frozen=True, eq=False)
class View:
    group: Group
    series: ComplexArray
    log_amplitude: RealArray
    phase_rad: RealArray


def views_of(trace: Trace, mode: Mode, span: slice, noise: float) -> Iterator[View]:
    """Those that hold a fair share of the mode in `span`. `noise` is the catalog's floor for it."""
    ell, m, frame = mode[0], abs(mode[1]), trace.frame
    amplitude = trace.amplitude(mode, span)
    floor, whole = max(_FLOOR * float(amplitude.max()), 3 * noise), rms(amplitude)
    if whole < 3 * floor or trace.is_memory(mode) or not is_untangled(trace, span):
        return
    if m < ell and partner(mode) not in trace.modes and not trace.is_aligned:
        return  # with no partner to untangle it, the mode beats through nulls
    even, odd = halves(trace.modes, mode, span)
    if rms(even) > 0.5 * whole:
        series = untilted(trace, mode, span)
        if not _cancels(trace, mode, np.abs(series[trace.times[span] < 10])):
            yield _plain(
                "tilted" if not trace.is_aligned and m < ell else "own" if trace.is_undone else "tangled",
                series,
                floor,
            )
    if frame is not None and m == ell - 1 and ell in frame.witnesses and rms(odd) > 0.1 * whole:
        top = halves(trace.modes, (ell, ell), span)[0]
        implied = np.array([tilted_below(ell, top, tilt[span]) for tilt in frame.witnesses[ell]])
        # In psi4 the tilt's rate of change adds to the tilt, by an amount that depends on l.
        turning = (
            np.abs(np.gradient(frame.tilt[span])) * np.abs(top) ** 2 / (np.abs(np.gradient(top)) + 1e-20)
        )
        unsure = 8 * np.sqrt(2 * ell) * turning if trace.run.quantity == "psi4" else 0.0
        # Near a null of the tilt, a difference counts against the mode's usual size.
        yield _relative(
            odd, implied, np.abs(even) + floor + unsure + 0.3 * np.abs(top) * rms(odd) / (rms(top) or 1.0)
        )


def untilted(trace: Trace, mode: Mode, span: slice) -> ComplexArray:
    """The symmetric half of a mode; of an (l,l) mode, in the co-precessing frame."""
    if trace.frame is None or mode[0] != mode[1]:
        return trace.symmetric(mode, span)
    return coprecessing(mode[0], halves(trace.modes, mode, span)[0], trace.frame.tilt[span])


def is_untangled(trace: Trace, span: slice) -> bool:
    """Whether the tilt is small enough to be undone, wherever the run is loud."""
    if trace.frame is None:
        return True
    loud = trace.amplitude(trace.dominant, span) > 0.02 * trace.peaks[trace.dominant]
    return bool(trace.frame.trusted[span][loud].all())


def _plain(group: Group, series: ComplexArray, floor: float) -> View:
    turn = series[1:] * series[:-1].conj()
    # Where the mode fades into the floor, its phase goes on at the mean rate of the rest.
    mean_rad = np.angle(turn.sum())
    steps_rad = np.angle(turn * np.exp(-1j * mean_rad) + floor**2) + mean_rad
    return View(group, series, np.log(np.hypot(np.abs(series), floor)), np.cumsum(np.append(0.0, steps_rad)))


def _relative(series: ComplexArray, implied: ComplexArray, floor: RealArray) -> View:
    """Only what every witness disputes counts, so that a fault in a witness does not show here."""
    ratios = np.log((series * implied.conj() + floor**2) / (np.abs(implied) ** 2 + floor**2) + 1e-6)
    agreed = [np.clip(0.0, part.min(axis=0), part.max(axis=0)) for part in (ratios.real, ratios.imag)]
    return View("implied", series, *agreed)


def _cancels(trace: Trace, mode: Mode, rising: RealArray) -> bool:
    """A weak mode of odd m passes through a null where unequal masses and unequal spins cancel in it."""
    weak = mode[1] % 2 == 1 and rising.max(initial=0.0) < 0.05 * trace.peaks[trace.dominant]
    return weak and bool(np.any(rising < 0.55 * np.maximum.accumulate(rising)))
