"""Against itself: values that are not numbers, missing stretches, no merger, impossible metadata."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from wavesmith._util.robust import stretch_around, stretches
from wavesmith.auditing.findings import Evidence, Finding
from wavesmith.auditing.measures.binaries import number, objects_of, spin_vectors
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.catalog.run import Run, is_number
from wavesmith.waveform.modes import Mode, label

CERTAIN = 100.0  # the score of a fault that is no matter of degree
_LEAST_GAP_M = 2.5
_GAP_STEPS = 3.5


def check_integrity(survey: Survey) -> Iterator[Finding]:
    for _, trace in survey.on_trial():
        for check in (_not_finite, _missing_times, _frozen_values, _metadata):
            yield from check(trace)


def no_signal(run: Run, is_silent: bool) -> Finding:
    if is_silent and all(is_number(series).all() for series in run.modes.values()):
        message = "It is silent: it failed, or lies at the null of a fringe."
        return Finding(run.name, None, "silent", 0.0, 0.0, CERTAIN, message)
    message = f"Its {len(run.times)} samples hold no merger: they are too few, next to zero or not numbers."
    return Finding(run.name, None, "no-merger", 0.0, 0.0, CERTAIN, message)


def no_merger(trace: Trace, usual_final_level: float) -> Finding | None:
    """Stars may ring on for ever, so a loud end counts against them only where their peers fall silent."""
    should_decay = objects_of(trace.run) == "black holes" or usual_final_level < 0.1
    if trace.times[-1] < 4:
        message = "It holds no merger: the amplitude is at its highest when the run ends."
    elif trace.times[-1] > 60 and trace.final_level > 0.6 and should_decay:
        message = (
            f"It holds no merger: the amplitude is still {trace.final_level:.0%} of its peak at the end."
        )
    else:
        return None
    return trace.finding(None, "no-merger", (trace.times[0], trace.times[-1]), CERTAIN, message)


def _as_stored(trace: Trace, mode: Mode, break_at: int = 0) -> Evidence:
    """The samples as they were read, with a hole wherever there is no number."""
    series, times = trace.stored.modes[mode], trace.run.times - trace.marks.peak
    shown = np.insert(np.where(is_number(series), series.real, np.nan), break_at, np.nan)
    return Evidence(np.insert(times, break_at, times[break_at]), shown, label="real part")


def _not_finite(trace: Trace) -> Iterator[Finding]:
    if trace.stored is trace.run:
        return
    times = trace.run.times - trace.marks.peak
    for mode, series in trace.stored.modes.items():
        for bad in stretches(~is_number(series), bridge=200):
            span, count = times[bad][[0, -1]], int((~is_number(series[bad])).sum())
            message = (
                f"{label(mode)} is NaN, infinite or blown up in {count} sample{'s' * (count > 1)} "
                f"from {span[0]:.0f} to {span[1]:.0f} M."
            )
            yield trace.finding(mode, "not-finite", span, CERTAIN, message, _as_stored(trace, mode))


def _missing_times(trace: Trace) -> Iterator[Finding]:
    times = trace.run.times - trace.marks.peak
    steps = np.diff(times)
    if steps.max() <= _LEAST_GAP_M:
        return
    # A change of sampling rate is no gap, so the step must be shorter on both sides.
    sides = [median_filter(steps, 5, origin=origin, mode="mirror") for origin in (-2, 2)]
    scores = steps / np.maximum(_GAP_STEPS * np.maximum(*sides), _LEAST_GAP_M)
    for index in np.flatnonzero((scores > 1) & (times[1:] > trace.times[0])):
        start, end = times[index : index + 2]
        evidence = _as_stored(trace, trace.dominant, break_at=index + 1)
        message = f"The output has no samples for {end - start:.1f} M, from {start:.0f} to {end:.0f} M."
        yield trace.finding(None, "gap", (start, end), 1 + scores[index], message, evidence)


def _frozen_values(trace: Trace) -> Iterator[Finding]:
    """A gap that was filled with zeros or with the last value. Padding at either end is harmless."""
    times = trace.run.times - trace.marks.peak
    last = max(40.0, trace.marks.fade - trace.marks.peak - 20)
    for mode, series in trace.run.modes.items():
        same = series[1:] == series[:-1]
        if not same.any() or (mode[0], abs(mode[1])) not in trace.audible or trace.is_memory(mode):
            continue
        for frozen in stretches(same & (times[1:] > trace.times[0]) & (times[1:] < last)):
            start, end = times[frozen.start], times[frozen.stop]
            before = np.abs(series[max(frozen.start - 5, 0) : frozen.start]).max(initial=0.0)
            loud = before > 0.01 * trace.peaks[mode[0], abs(mode[1])]
            if loud and end - start >= 1 and stretch_around(same, frozen.start).start > 0:
                message = f"{label(mode)} is zero or frozen from {start:.0f} to {end:.0f} M."
                yield trace.finding(mode, "gap", (start, end), CERTAIN, message)


def _metadata(trace: Trace) -> Iterator[Finding]:
    run, reasons = trace.run, []
    total = max(1.0, number(run, "adm_mass") or 1.0)  # a table may give the remnant in code units
    limits = {
        "mass_ratio": (1e-9, np.inf),
        "eccentricity": (0.0, np.inf),
        "remnant_mass": (1e-9, 1.001 * total),
    }
    if objects_of(run) != "matter":
        limits["remnant_spin"] = (-1.0, 1.0)
        spins = spin_vectors(run)
        if spins is not None and (largest := np.linalg.norm(spins, axis=1).max()) > 1:
            reasons.append(f"a black hole's spin is {largest:.3g}")
        limits |= {
            name: (-1.0, 1.0)
            for name in ("spin", "chi1", "chi2", "chi1z", "chi2z", "chi_eff")
            if spins is None
        }
    for name, (lowest, highest) in limits.items():
        if (value := number(run, name)) is not None and not lowest <= value <= highest:
            reasons.append(f"{name} is {value:.4g}")
    if reasons:
        message = f"Its description is impossible: {', and '.join(reasons)}."
        yield trace.finding(None, "impossible-metadata", (trace.times[0], trace.times[-1]), CERTAIN, message)
