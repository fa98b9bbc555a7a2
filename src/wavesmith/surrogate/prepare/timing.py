"""Which span of time around its peak each run can supply, and its modes there."""

import shlex
from collections.abc import Sequence

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.run import Run, bridged
from wavesmith.waveform.landmarks.locating import Landmarks, find_landmarks, sampled, samples_around
from wavesmith.waveform.modes import Mode, stored_or_implied
from wavesmith.waveform.resampling import ramp

_MARGIN_M = 50.0  # of silence around all that is heard
_WIDEST_BRIDGE_M = 4.0
_FADES_OVER_M = 20.0


def checked_landmarks(runs: Sequence[Run], dominant: Mode) -> list[Landmarks]:
    """Faults outside the window do no harm, so they must not stop the search for the peak."""
    mended = [bridged(run) for run in runs]
    for run in mended:
        if np.ptp(run.times) < 20:
            raise InputError(f"{run.name}: lasts only {np.ptp(run.times):g} M. Check its adm_mass.")
        if not stored_or_implied(run.modes, dominant).any():
            raise InputError(f"{run.name}: its dominant mode is zero. {_leave_out(run)}")
    return find_landmarks(mended, dominant)


def sample_modes(run: Run, modes: list[Mode], times: RealArray) -> ComplexArray:
    """One row for each of `modes` at the rising `times` of the run's own axis. The end values hold."""
    rows, span = np.array([stored_or_implied(run.modes, mode) for mode in modes]), samples_around(run, times)
    if len(when := run.times[span][~np.isfinite(rows[:, span]).all(axis=0)]):
        raise InputError(
            f"{run.name}: has values that are not finite from t = {when[0]:g} to {when[-1]:g} M. "
            f"Mend the run. {_leave_out(run)}"
        )
    return sampled(run, rows, times)


def modes_within(
    run: Run, modes: list[Mode], times: RealArray, start: float, end: float, stepped: bool
) -> ComplexArray:
    """As `sample_modes`, but fading to silence outside `start` to `end`. A strain's memory stays."""
    check_no_gap(run, start, end)
    inside = np.clip(times, start, end)
    rows = sample_modes(run, modes, inside)
    fading = [run.quantity == "psi4" or bool(mode[1] and not stepped) for mode in modes]
    rows[fading] *= ramp(1 - np.abs(times - inside) / _FADES_OVER_M)
    return rows


def shared_window(runs: Sequence[Run], marks: Sequence[Landmarks], inspiral: bool) -> tuple[float, float]:
    """All that any run is heard in, with a margin, in M from the peak.

    A run that opens or ends in silence is taken to be silent beyond, so only the others can narrow it.
    """
    for run, mark in zip(runs, marks, strict=True):
        if mark.junk_ends > mark.peak - 10 or run.times[-1] < mark.peak + 10:
            raise InputError(
                f"{run.name}: holds no whole merger (it spans {mark.junk_ends - mark.peak:.0f} to "
                f"{run.times[-1] - mark.peak:.0f} M around its peak). {_leave_out(run)}"
            )
    before = [
        (mark.peak - mark.junk_ends, mark.peak - mark.onset, mark.opens_quietly and not inspiral)
        for mark in marks
    ]
    after = [
        (run.times[-1] - mark.peak, mark.fade - mark.peak, mark.ends_quietly)
        for run, mark in zip(runs, marks, strict=True)
    ]
    return -_reach(before, 150.0), _reach(after, 100.0 if inspiral else 150.0)


def _reach(sides: list[tuple[float, float, bool]], usual_m: float) -> float:
    """On one side of the peak. Each run says how far it reaches and is heard, and if it ends quietly."""
    covered, heard, quiet = (np.array(column) for column in zip(*sides, strict=True))
    wanted = heard.max() + _MARGIN_M
    if covered.min() >= heard.max() + 10 or not quiet[covered.argmin()]:
        return float(min(covered.min(), max(usual_m, wanted)))
    return float(min(wanted, covered.max(), covered[~quiet].min(initial=np.inf)))


def check_no_gap(run: Run, start: float, end: float) -> None:
    """A spline would bridge a missing restart in silence. Times are on the run's own axis."""
    first, last = np.searchsorted(run.times, [start, end])
    times = run.times[max(first - 1, 0) : last + 1]
    steps = np.diff(times)
    # Steps may shrink towards the merger, so each is compared with its neighbours.
    usual = np.maximum(np.append(steps[1:], 0), np.append(0, steps[:-1]))
    for gap in np.flatnonzero(steps > np.maximum(4 * usual, _WIDEST_BRIDGE_M))[:1]:
        raise InputError(
            f"{run.name}: has no samples from t = {times[gap]:g} to {times[gap + 1]:g} M. "
            f"Add the missing restart. {_leave_out(run)}"
        )


def check_window(runs: Sequence[Run], marks: Sequence[Landmarks], window: tuple[float, float]) -> None:
    spans = np.array([run.times[[0, -1]] - mark.peak for run, mark in zip(runs, marks, strict=True)])
    for run, (first, last) in zip(runs, spans, strict=True):
        # A window that names the very ends of the data misses them by the peak's small offset.
        if window[0] < first - 1 or window[1] > last + 1:
            raise InputError(
                f"{run.name}: spans {first:.0f} to {last:.0f} M around its peak, less than the window. "
                f"All runs share --window {np.ceil(spans[:, 0].max()):.0f} {np.floor(spans[:, 1].min()):.0f}."
            )


def _leave_out(run: Run) -> str:
    return f"To leave it out, add --exclude {shlex.quote(run.name)}"
