"""Against itself: values that are not numbers, missing stretches, no merger, impossible metadata."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from wavesmith._util.robust import stretch_around, stretches
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.binaries import number, objects_of, spin_vectors
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.catalog.run import Run, is_number
from wavesmith.waveform.modes import Mode, label


def check_integrity(survey: Survey) -> CheckResult:
    checks = (_not_finite, _missing_times, _frozen_values, _metadata)
    return CheckResult([each for _, trace in survey.on_trial() for check in checks for each in check(trace)])


def without_merger(survey: Survey) -> list[Finding | None]:
    """For each run, the finding that keeps it from the other checks."""
    levels = np.array([trace.final_level for trace in survey.traces])
    return list(map(_no_merger, survey.traces, survey.normal(levels), strict=True))


def no_signal(run: Run, is_silent: bool) -> Finding:
    if is_silent and all(is_number(series).all() for series in run.modes.values()):
        message = "It is silent: it failed, or lies at the null of a fringe."
        return Finding(run.name, None, "silent", 0.0, 0.0, limits.CERTAIN, message)
    message = f"Its {len(run.times)} samples hold no merger: they are too few, next to zero or not numbers."
    return Finding(run.name, None, "no-merger", 0.0, 0.0, limits.CERTAIN, message)


def _no_merger(trace: Trace, usual_final_level: float) -> Finding | None:
    """Stars may ring on for ever, so a loud end counts against them only where their peers fall silent."""
    should_decay = objects_of(trace.run) == "black holes" or usual_final_level < limits.PEERS_FADE_BELOW
    end, level = trace.times[-1], trace.final_level
    if end < limits.LEAST_AFTER_PEAK_M:
        message = "It holds no merger: the amplitude is at its highest when the run ends."
    elif end > limits.UNMERGED_AFTER_M and level > limits.UNMERGED_LEVEL and should_decay:
        message = f"It holds no merger: the amplitude is still {level:.0%} of its peak at the end."
    else:
        return None
    return trace.finding(None, "no-merger", trace.extent, limits.CERTAIN, message)


def _as_stored(trace: Trace, mode: Mode, break_at: int = 0) -> Curve:
    """The samples as they were read, with a hole wherever there is no number."""
    series, times = trace.stored.modes[mode], trace.sample_times
    shown = np.insert(np.where(is_number(series), series.real, np.nan), break_at, np.nan)
    return Curve(np.insert(times, break_at, times[break_at]), shown, label="real part")


def _not_finite(trace: Trace) -> Iterator[Finding]:
    if trace.stored is trace.run:
        return
    times = trace.sample_times
    for mode, series in trace.stored.modes.items():
        for bad in stretches(~is_number(series), bridge=200):
            span, count = times[bad][[0, -1]], int((~is_number(series[bad])).sum())
            message = (
                f"{label(mode)} is NaN, infinite or blown up in {count} sample{'s' * (count > 1)} "
                f"from {span[0]:.0f} to {span[1]:.0f} M."
            )
            yield trace.finding(mode, "not-finite", span, limits.CERTAIN, message, _as_stored(trace, mode))


def _missing_times(trace: Trace) -> Iterator[Finding]:
    times = trace.sample_times
    steps = np.diff(times)
    if steps.max() <= limits.LEAST_GAP_M:
        return
    # A change of sampling rate is no gap, so the step must be shorter on both sides.
    sides = [median_filter(steps, 5, origin=origin, mode="mirror") for origin in (-2, 2)]
    scores = steps / np.maximum(limits.LEAST_GAP_STEPS * np.maximum(*sides), limits.LEAST_GAP_M)
    for index in np.flatnonzero((scores > 1) & (times[1:] > trace.times[0])):
        start, end = times[index : index + 2]
        curve = _as_stored(trace, trace.dominant, break_at=index + 1)
        message = f"The output has no samples for {end - start:.1f} M, from {start:.0f} to {end:.0f} M."
        yield trace.finding(None, "gap", (start, end), 1 + scores[index], message, curve)


def _frozen_values(trace: Trace) -> Iterator[Finding]:
    """A gap that was filled with zeros or with the last value. Padding at either end is harmless."""
    times = trace.sample_times
    last = max(40.0, trace.fade - 20)
    for mode, series in trace.run.modes.items():
        same = series[1:] == series[:-1]
        if not same.any() or (mode[0], abs(mode[1])) not in trace.audible or trace.is_memory(mode):
            continue
        for frozen in stretches(same & (times[1:] > trace.times[0]) & (times[1:] < last)):
            start, end = times[frozen.start], times[frozen.stop]
            before = np.abs(series[max(frozen.start - 5, 0) : frozen.start]).max(initial=0.0)
            loud = before > limits.FROZEN_ABOVE * trace.peaks[mode[0], abs(mode[1])]
            if loud and end - start >= limits.LEAST_FROZEN_M and stretch_around(same, frozen.start).start > 0:
                message = f"{label(mode)} is zero or frozen from {start:.0f} to {end:.0f} M."
                yield trace.finding(mode, "gap", (start, end), limits.CERTAIN, message)


def _metadata(trace: Trace) -> Iterator[Finding]:
    run, reasons = trace.run, []
    total = max(1.0, number(run, "adm_mass") or 1.0)  # a table may give the remnant in code units
    bounds = {"mass_ratio": (1e-9, np.inf), "eccentricity": (0.0, np.inf)}
    bounds["remnant_mass"] = (1e-9, limits.HEAVIEST_REMNANT * total)
    if objects_of(run) != "matter":
        bounds["remnant_spin"] = (-1.0, 1.0)
        spins = spin_vectors(run)
        if spins is not None and (largest := np.linalg.norm(spins, axis=1).max()) > 1:
            reasons.append(f"a black hole's spin is {largest:.3g}")
        if spins is None:
            bounds |= dict.fromkeys(("spin", "chi1", "chi2", "chi1z", "chi2z", "chi_eff"), (-1.0, 1.0))
    for name, (lowest, highest) in bounds.items():
        if (value := number(run, name)) is not None and not lowest <= value <= highest:
            reasons.append(f"{name} is {value:.4g}")
    if reasons:
        message = f"Its description is impossible: {', and '.join(reasons)}."
        yield trace.finding(None, "impossible-metadata", trace.extent, limits.CERTAIN, message)
