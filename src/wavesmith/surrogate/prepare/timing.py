"""Which span of time around its peak each run can supply, and its modes there.

Bursts are taken to be silent beyond a quiet end. Inspirals are loud from their first sample, so they share
the shortest one's opening, unless the shorter ones can be `continued`.
"""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.run import Run, is_number
from wavesmith.waveform.landmarks.locating import Landmarks, find_landmarks, sampled, samples_around
from wavesmith.waveform.modes import Mode, power, stored_or_implied
from wavesmith.waveform.resampling import STEP_M, ramp

_MARGIN_M = 50.0  # of silence around all that is heard
_WIDEST_BRIDGE_M = 4.0
_FADES_OVER_M = 20.0
_FILTER_REACH_M = 4.0
_MOST_CONTINUED = 0.3  # of the time from a run's junk to its peak
_FIT_SPANS = (0.25, 0.08, 0.025)  # likewise: a long one averages noise, a short one follows a modulation
_WORST_CONTINUATION = 1e-5  # its squared error over the run's power


def checked_landmarks(mended: Sequence[Run], dominant: Mode) -> list[Landmarks]:
    """Of `bridged` runs: faults outside the window do no harm, so they must not stop the search."""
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
    rows[:, span] = _band_limited(run.times[span], rows[:, span])
    return sampled(run, rows, times)


def _band_limited(times: RealArray, rows: ComplexArray) -> ComplexArray:
    """Without what is too fast for the model's grid, and would fold into its band. The ends stay."""
    steps = np.diff(times)
    reach = round(_FILTER_REACH_M / steps.mean())
    if steps.max() > min(0.8 * STEP_M, 1.01 * steps.min()) or len(times) <= 2 * reach:
        return rows
    taps = np.sinc(np.arange(-reach, reach + 1) * steps.mean() / STEP_M) * np.kaiser(2 * reach + 1, 14)
    rows[:, reach:-reach] = [np.convolve(row, taps / taps.sum(), "valid") for row in rows]
    return rows


def continued(runs: list[Run], marks: list[Landmarks], modes: list[Mode], start: float) -> list[Run] | None:
    """Inspirals that all reach back to `start`, in M from the peak: the shorter by a fitted chirp.

    None where that is too far, or where the same fit fails to foretell as long a stretch of a run itself.
    """
    attempts = (_continued(run, mark, modes, start) for run, mark in zip(runs, marks, strict=True))
    longer = [run for run in takewhile(bool, attempts) if run]
    return longer if len(longer) == len(runs) else None


def _continued(run: Run, marks: Landmarks, modes: list[Mode], start: float) -> Run | None:
    opens = marks.junk_ends - marks.peak
    if opens <= start:
        return run
    if start < (1 + _MOST_CONTINUED) * opens or not marks.inspirals or marks.dominant[1] == 0:
        return None
    first, last = run.times.searchsorted([marks.junk_ends, marks.peak + opens / 5])
    stored = np.array([stored_or_implied(run.modes, mode)[first:] for mode in modes])  # (mode, time)
    times, rows = run.times[first:last] - marks.peak, stored[:, : last - first]
    tested = int(times.searchsorted(opens + max(opens - start, 10)))
    if len(times) < tested + 50 or not is_number(stored).all():
        return None

    def chirp(since: int, span: float, at: RealArray) -> ComplexArray:
        used = slice(since, max(times.searchsorted(times[since] - 10 * span * opens), since + 10))
        weights = np.exp((times[used] - times[since]) / (span * opens))
        return _chirp(times[used], rows[:, used], modes, marks.dominant, weights, at)

    widths = np.sqrt(np.gradient(run.times[first:]))
    missed, span = min(
        (power((chirp(tested, span, times[:tested]) - rows[:, :tested]) * widths[:tested]).sum(), span)
        for span in _FIT_SPANS
    )
    if not missed < _WORST_CONTINUATION * power(stored * widths).sum():
        return None
    step = times[1] - times[0]
    earlier = times[0] - step * np.arange(np.ceil((times[0] - start) / step), 0, -1)
    joined = dict(zip(modes, np.hstack([chirp(0, span, earlier), stored]), strict=True))
    return replace(run, times=np.append(earlier + marks.peak, run.times[first:]), modes=joined)


def _chirp(
    times: RealArray, rows: ComplexArray, modes: list[Mode], dominant: Mode, weights: RealArray, at: RealArray
) -> ComplexArray:
    """`rows` (mode, time), fitted as `c(v) exp(a(v) - i m phase(v))` and evaluated `at` other times.

    With v = (-t)^(-1/8), the post-Newtonian phase is a constant and v^-5 times a series in v (Blanchet,
    arXiv:1310.1528). It and `a` are the dominant mode's, and `c` is each mode's own.
    """
    v = (np.append(at, times) / times[0]) ** -0.125

    def fitted(values: ComplexArray | RealArray, *powers: int) -> ComplexArray:
        basis = v[:, None] ** powers
        return (basis @ np.linalg.lstsq(basis[len(at) :] * weights[:, None], (values * weights).T)[0]).T

    leading = rows[modes.index(dominant)]
    phases = np.outer(
        [m / dominant[1] for _, m in modes], fitted(np.unwrap(np.angle(leading)), 0, -5, -3, -2, -1)
    )
    carrier = np.exp(fitted(np.log(np.abs(leading) + 1e-30), 0, 2, 4).clip(-70, 20) + 1j * phases)
    return (carrier * fitted(rows / carrier[:, len(at) :], 0, 2))[:, : len(at)]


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
    before, after = [], []
    for run, mark in zip(runs, marks, strict=True):
        is_quiet = mark.opens_quietly and not inspiral
        before.append((mark.peak - mark.junk_ends, mark.peak - mark.onset, is_quiet))
        after.append((run.times[-1] - mark.peak, mark.fade - mark.peak, mark.ends_quietly))
        if mark.junk_ends > mark.peak - 10 or run.times[-1] < mark.peak + 10:
            raise InputError(
                f"{run.name}: holds no whole merger (it spans {mark.junk_ends - mark.peak:.0f} to "
                f"{run.times[-1] - mark.peak:.0f} M around its peak). {_leave_out(run)}"
            )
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
