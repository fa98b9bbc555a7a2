"""Against itself: one simulation at two radii, two at one point, and one filed under two points."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from wavesmith._util.arrays import RealArray
from wavesmith._util.robust import usual
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.amplitude_phase import has_trusted_frame, untilted
from wavesmith.auditing.measures.binaries import coordinates
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace, is_traceable, trace_at
from wavesmith.catalog.radius import neighbouring_radius
from wavesmith.catalog.run import bridged
from wavesmith.waveform.landmarks.locating import landmarks_beside
from wavesmith.waveform.modes import Mode, label

_MOST_TWINS = 4


def check_repeats(survey: Survey) -> CheckResult:
    """The culprit of a pair is the run that fits its parameters worse, or that an earlier check flagged."""
    flagged = {finding.run for result in survey.results.values() for finding in result.findings}
    misfits = survey.results["parameters"].scores | dict.fromkeys(flagged, np.inf)
    points, candidates = survey.points, list[Finding]()
    for first, second in _close_pairs(_fingerprints(survey), limits.SAME_ENVELOPE, survey):
        if np.abs(points[first] - points[second]).max(initial=0.0) > limits.OTHER_POINT:
            candidates += _both_ways(survey, first, second, misfits, copied=True)
    placed = points if points.size else np.zeros((len(points), 1))
    for first, second in _close_pairs(placed, limits.SAME_POINT, survey):
        one, other = survey.traces[first].run, survey.traces[second].run
        refined = one.metadata.get("resolution") != other.metadata.get("resolution")
        # Spins that point different ways in the plane share their coordinates, but are other binaries.
        alike = all(
            abs(value - other.parameters.get(name, value)) < limits.SAME_PARAMETER * max(1, abs(value))
            for name, value in one.parameters.items()
        )
        if alike and (points.size or refined):
            candidates += _both_ways(survey, first, second, misfits, copied=False)
    # Where three or more agree and fit their parameters, a parameter has no effect, as an angle at zero spin.
    twins = Counter(each.run for each in candidates if each.kind == "duplicate" and not each.decisive)
    return CheckResult.of(each for each in candidates if each.kind != "duplicate" or twins[each.run] < 2)


def check_radii(survey: Survey) -> CheckResult:
    compared = []
    for _, trace in survey.on_trial():
        other = neighbouring_radius(trace.stored)
        if other is not None and is_traceable(other) and trace.dominant in other.modes:
            mended = bridged(other)
            twin = trace_at(mended, landmarks_beside(mended, trace.run, trace.marks), other)
            compared += [(trace, other.radius, *each) for each in _differences(trace, twin)]
    candidates = []
    for mode in {mode for _, _, mode, _, _ in compared}:
        rows = [row for row in compared if row[2] == mode]
        normal = limits.RADII_OVER_USUAL * np.nan_to_num(usual(np.array([row[3] for row in rows])))
        for trace, radius, _, size, curve in rows:
            score = size / max(limits.LEAST_BETWEEN_RADII * _margin(trace, mode), normal)
            message = f"{label(mode)} differs by {size:.0%} of its peak from the same at radius {radius:g}."
            finding = trace.finding(mode, "radius-disagreement", _worst_span(curve), score, message, curve)
            candidates.append(replace(finding, decisive=False))
    return CheckResult.of(candidates)


def _fingerprints(survey: Survey) -> RealArray:
    times = np.array([-60.0, -30.0, -10.0, 10.0, 25.0])
    levels = [np.interp(times, each.times, each.amplitude(each.dominant)) for each in survey.traces]
    return np.log([level + 0.1 * each.height for level, each in zip(levels, survey.traces, strict=True)])


def _close_pairs(points: RealArray, distance: float, survey: Survey) -> list[tuple[int, int]]:
    """Each run on trial with its few nearest neighbours within `distance`."""
    judged = np.flatnonzero(survey.judged)
    _, found = KDTree(points).query(points[judged], _MOST_TWINS + 1, p=np.inf, distance_upper_bound=distance)
    pairs = {tuple(sorted((one, other))) for one, row in zip(judged, found, strict=True) for other in row}
    return sorted((int(one), int(other)) for one, other in pairs if one != other and other < len(points))


def _both_ways(
    survey: Survey, first: int, second: int, misfits: Mapping[str, float], copied: bool
) -> Iterator[Finding]:
    """Both runs of a pair are reported, unless one fits its parameters far better or is the reference's."""
    for index, other_index in ((first, second), (second, first)):
        trace, other = survey.traces[index], survey.traces[other_index]
        own, others = (misfits.get(each.name, limits.PLAUSIBLE_MISFIT) for each in (trace, other))
        if survey.judged[index] and not (survey.judged[other_index] and _is_to_blame(others, own)):
            # A run with a fault of its own is bound to disagree.
            differences = _disagreement(trace, other) if np.isfinite(own) else ()
            for finding in _copy(trace, other) if copied else differences:
                yield replace(finding, decisive=bool(_is_to_blame(own, others) and np.isfinite(own)))


def _is_to_blame(misfit: float, twins_misfit: float) -> bool:
    return misfit > max(limits.CULPRIT_MISFIT * twins_misfit, limits.PLAUSIBLE_MISFIT)


def _copy(trace: Trace, other: Trace) -> Iterator[Finding]:
    if _are_equivalent(coordinates(trace.run), coordinates(other.run)):
        return
    start, end = max(trace.times[0], other.times[0]), min(trace.times[-1], other.times[-1])
    difference = total = 0.0
    for mode in sorted(trace.modes.keys() & other.modes.keys(), key=lambda mode: mode != trace.dominant):
        series, twin = (each.modes[mode][each.span(start, end)].astype(complex) for each in (trace, other))
        shifts = np.column_stack([twin, np.gradient(twin)])  # a turn about z, and a slightly different peak
        difference += np.linalg.norm(series - shifts @ np.linalg.lstsq(shifts, series)[0]) ** 2
        difference += (np.linalg.norm(series) - np.linalg.norm(twin)) ** 2
        total += np.linalg.norm(series) ** 2
        if difference > limits.SAME_WAVEFORM**2 * total:
            return
    message = f"Its waveform is that of {other.name}, which is filed under other parameters."
    expected = np.interp(trace.times, other.times, other.amplitude(other.dominant))
    curve = Curve(trace.times, trace.amplitude(trace.dominant), expected)
    yield trace.finding(None, "duplicate", trace.extent, limits.CERTAIN, message, curve)


def _are_equivalent(first: dict[str, float], second: dict[str, float]) -> bool:
    """A binary has two descriptions where its objects trade labels, or an angle comes full circle."""
    one, other = np.array([(first[name], second[name]) for name in first if name in second]).T
    turns = np.abs(one - other)[:, None] - [0.0, 2 * np.pi, 360.0]
    swapped = np.abs(np.sort(one) - np.sort(other)).max()
    return bool(min(swapped, np.abs(turns).min(axis=1).max()) < limits.SAME_DESCRIPTION)


def _disagreement(trace: Trace, other: Trace) -> Iterator[Finding]:
    for mode, size, curve in _differences(trace, other):
        message = f"{label(mode)} differs by {size:.0%} of its peak from {other.name}, at the same point."
        score = size / (limits.LEAST_BETWEEN_RUNS * _margin(trace, mode))
        yield trace.finding(mode, "resolution-disagreement", _worst_span(curve), score, message, curve)


def _margin(trace: Trace, mode: Mode) -> float:
    weak = max(limits.WEAK_MODE_MARGIN, limits.WEAK_MODE_FLOOR * trace.height / trace.peaks[mode])
    return 1.0 if mode == trace.dominant else weak


def _differences(trace: Trace, other: Trace) -> Iterator[tuple[Mode, float, Curve]]:
    """The largest difference in amplitude around the merger, as a fraction of each mode's peak."""
    start, end = max(trace.times[0], other.times[0], -90), min(trace.times[-1] - 15, other.times[-1] - 15, 40)
    spans = trace.span(start, end), other.span(start, end)
    if end - start < 20 or not (has_trusted_frame(trace, spans[0]) and has_trusted_frame(other, spans[1])):
        return
    if trace.name != other.name and not all(each.frame or each.is_aligned for each in (trace, other)):
        return
    aligned = trace.frame is None and other.frame is None
    for mode in trace.audible:
        if mode in other.modes and not trace.is_memory(mode) and (aligned or mode[0] == mode[1]):
            own, twin = np.abs(untilted(trace, mode, spans[0])), np.abs(untilted(other, mode, spans[1]))
            size = np.abs(own - twin).max() / max(own.max(), twin.max())
            yield mode, float(size), Curve(trace.times[spans[0]], own, twin)


def _worst_span(curve: Curve) -> tuple[float, float]:
    difference = np.abs(curve.observed - curve.expected)
    large = curve.times[difference >= 0.5 * difference.max()]
    return large[0], large[-1]
