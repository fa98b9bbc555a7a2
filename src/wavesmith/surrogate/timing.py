"""Where each run's peak lies, and which span of time around it all runs can supply."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.catalog.run import Run
from wavesmith.errors import InputError
from wavesmith.waveform.merger import crest_time, gaussian_fit, inspiral_start, locate_merger
from wavesmith.waveform.modes import Mode, circularity
from wavesmith.waveform.sampling import STEP_M, even_grid, resampled

_AUDIBLE = 0.01  # of the peak: the default window holds all that is louder, and a margin
_WIDEST_BRIDGE_M = 4.0
_FINE_STEP_M = 0.1
_MEMORY_STEP = 0.2  # of the peak: a strain that ends this high has no peak of its own


@dataclass(frozen=True)
class Timing:
    """`peak` is on the run's own axis; the others are in M from the peak."""

    peak: float
    first: float
    clean: float  # the junk is over
    onset: float
    fade: float
    last: float


def sample_modes(run: Run, modes: list[Mode], times: RealArray) -> ComplexArray:
    """One row for each of `modes` at the rising `times` of the run's own axis. The end values hold."""
    start, stop = np.searchsorted(run.times, times[[0, -1]])
    span = np.arange(max(min(start, len(run.times) - 1) - 8, 0), min(stop + 8, len(run.times)))
    # Two samples much closer than the rest would make the spline magnify their rounding.
    steps = np.diff(run.times[span], prepend=-np.inf)
    span = span[steps > 0.1 * min(float(np.median(steps)), STEP_M)]
    values = np.column_stack([run.modes[mode][span] for mode in modes])
    if not np.isfinite(values).all():
        when = run.times[span][~np.isfinite(values).all(axis=1)]
        raise InputError(
            f"{run.name}: has values that are not finite from t = {when[0]:g} to {when[-1]:g} M. "
            f"Mend the run, or leave it out with --exclude {run.name}."
        )
    spline = make_interp_spline(run.times[span], values, k=min(5, len(span) - 1), check_finite=False)
    return spline(np.clip(times, run.times[span[0]], run.times[span[-1]])).T


def measure_timings(runs: list[Run], dominant: Mode) -> tuple[list[Timing], bool]:
    """Each run's timing, and whether the runs are inspirals. One rule serves the whole catalog."""
    grids = [even_grid(run.times[0], run.times[-1]) for run in runs]
    for run, grid in zip(runs, grids, strict=True):
        if len(grid) < 40:
            raise InputError(f"{run.name}: lasts only {np.ptp(run.times):g} M. Check its adm_mass.")
    rows = [_finite_samples(run, dominant, grid) for run, grid in zip(runs, grids, strict=True)]
    mergers = [run.merger(dominant) for run in runs]
    inspiral = (
        np.mean([_inspirals(t - merger.time, h) for t, h, merger in zip(grids, rows, mergers, strict=True)])
        > 0.5
    )
    if runs[0].quantity == "strain" and not inspiral and _has_memory(rows):
        rows = [np.gradient(row, STEP_M) for row in rows]
        mergers = [locate_merger(grid, row) for grid, row in zip(grids, rows, strict=True)]

    timings = []
    for run, grid, row, merger in zip(runs, grids, rows, mergers, strict=True):
        clean = max(merger.quiet_time, run.metadata.get("relaxation_time", -np.inf))
        kept = grid >= min(clean, merger.time - 10)
        times, amplitude = grid[kept], np.abs(row[kept])
        if not amplitude.any():
            raise InputError(
                f"{run.name}: its dominant mode is zero. Leave it out with --exclude {run.name}."
            )
        if inspiral:
            peak = crest_time(times, amplitude, merger.time)
            clean = peak + inspiral_start(times - peak, row[kept])
        else:
            # The modulus of a real mode has cusps, and on a coarse grid they make its centre jitter.
            fine = even_grid(times[0], times[-1], _FINE_STEP_M)
            peak, clean = (
                gaussian_fit(fine, np.abs(resampled(grid, row[None], fine)[0]), merger.time)[0],
                times[0],
            )
        audible = times[amplitude > _AUDIBLE * amplitude.max()]
        moments = np.array([run.times[0], clean, audible[0], audible[-1], run.times[-1]])
        timings.append(Timing(peak, *(moments - peak).tolist()))
    return timings, bool(inspiral)


def shared_window(runs: list[Run], timings: list[Timing], inspiral: bool) -> tuple[float, float]:
    """The span after every run's junk that every run covers, less long silences."""
    start = max(max(timing.clean for timing in timings), min(-150, min(t.onset for t in timings) - 50))
    end = min(
        min(timing.last for timing in timings),
        max(100 if inspiral else 150, max(t.fade for t in timings) + 50),
    )
    for run, timing in zip(runs, timings, strict=True):
        if timing.clean > -10 or timing.last < 10:
            raise InputError(
                f"{run.name}: holds no whole merger (it spans {timing.clean:.0f} to {timing.last:.0f} M "
                f"around its peak). Leave it out with --exclude {run.name}."
            )
    return start, end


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
            f"Add the missing restart, or leave it out with --exclude {run.name}."
        )


def check_window(runs: list[Run], timings: list[Timing], window: tuple[float, float]) -> None:
    start, end = max(timing.first for timing in timings), min(timing.last for timing in timings)
    for run, timing in zip(runs, timings, strict=True):
        # A window that names the very ends of the data misses them by the peak's small offset.
        if window[0] < timing.first - 1 or window[1] > timing.last + 1:
            raise InputError(
                f"{run.name}: spans {timing.first:.0f} to {timing.last:.0f} M around its peak, less than "
                f"the window. All runs share --window {np.ceil(start):.0f} {np.floor(end):.0f}."
            )


def _finite_samples(run: Run, mode: Mode, grid: RealArray) -> ComplexArray:
    """Faults outside the window do no harm, so they must not stop the search for the peak."""
    if np.isfinite(run.modes[mode]).all():
        return sample_modes(run, [mode], grid)[0]
    return np.interp(grid, run.times, np.where(np.isfinite(run.modes[mode]), run.modes[mode], 0))


def _inspirals(times: RealArray, series: ComplexArray) -> bool:
    """Whether the source is already turning steadily, and audibly, long before it merges."""
    early = series[(times > -190) & (times < -110)]
    if len(early) < 40:
        return False
    return bool(np.abs(early).mean() > _AUDIBLE * np.abs(series).max() and abs(circularity(early)) > 0.8)


def _has_memory(rows: list[ComplexArray]) -> bool:
    return any(abs(row[-40:].mean()) > _MEMORY_STEP * np.abs(row).max() for row in rows)
