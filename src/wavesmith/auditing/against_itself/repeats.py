"""Against itself: one simulation at two radii, two at one point, and one filed under two points."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from wavesmith._util.arrays import RealArray
from wavesmith._util.robust import usual
from wavesmith.auditing.against_itself.integrity import CERTAIN
from wavesmith.auditing.findings import Evidence, Finding, Outcome
from wavesmith.auditing.measures.binaries import coordinates
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace, is_traceable, trace_at
from wavesmith.auditing.measures.views import is_untangled, untilted
from wavesmith.catalog.radius import neighbouring_radius
from wavesmith.catalog.run import bridged
from wavesmith.waveform.landmarks.locating import landmarks_beside
from wavesmith.waveform.modes import Mode, label

_SAME_POINT = 3e-4  # of each parameter's range
_OTHER_POINT = 5e-3
_SAME_WAVEFORM = 1e-5
_LEAST_BETWEEN_RUNS = 0.05  # of the dominant mode's peak; twice that in a weaker mode's own
_LEAST_BETWEEN_RADII = 0.1
_PLAUSIBLE = 0.15  # a misfit up to which a run is no suspect
_MOST_TWINS = 4


def check_repeats(survey: Survey, misfits: Mapping[str, float]) -> Outcome:
    """`misfits` says how badly each run fits its parameters, which shows the culprit of a pair."""
    points, candidates = survey.points, list[Finding]()
    for first, second in _close_pairs(_fingerprints(survey), 0.01, survey):
        if np.abs(points[first] - points[second]).max(initial=0.0) > _OTHER_POINT:
            candidates += _both_ways(survey, first, second, misfits, copied=True)
    for first, second in _close_pairs(
        points if points.size else np.zeros((len(points), 1)), _SAME_POINT, survey
    ):
        one, other = survey.traces[first].run, survey.traces[second].run
        refined = one.metadata.get("resolution") != other.metadata.get("resolution")
        # Spins that point different ways in the plane share their coordinates, but are other binaries.
        alike = all(
            abs(value - other.parameters.get(name, value)) < 0.01 * max(1, abs(value))
            for name, value in one.parameters.items()
        )
        if alike and (points.size or refined):
            candidates += _both_ways(survey, first, second, misfits, copied=False)
    # Where three or more agree and fit their parameters, a parameter has no effect, as an angle at zero spin.
    twins = Counter(each.run for each in candidates if each.kind == "duplicate" and not each.decisive)
    return Outcome.of(each for each in candidates if each.kind != "duplicate" or twins[each.run] < 2)


def check_radii(survey: Survey) -> Outcome:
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
        normal = np.nan_to_num(usual(np.array([row[3] for row in rows]), np.ones(len(rows), bool)))
        for trace, radius, _, size, evidence in rows:
            score = size / max(_LEAST_BETWEEN_RADII * _room(trace, mode), 3 * normal)
            message = f"{label(mode)} differs by {size:.0%} of its peak from the same at radius {radius:g}."
            finding = trace.finding(
                mode, "radius-disagreement", _worst_span(evidence), score, message, evidence
            )
            candidates.append(replace(finding, decisive=False))
    return Outcome.of(candidates)


def _fingerprints(survey: Survey) -> RealArray:
    times = np.array([-60.0, -30.0, -10.0, 10.0, 25.0])
    return np.log(
        [
            np.interp(times, trace.times, trace.amplitude(trace.dominant)) + 0.1 * trace.peaks[trace.dominant]
            for trace in survey.traces
        ]
    )


def _close_pairs(points: RealArray, distance: float, survey: Survey) -> list[tuple[int, int]]:
    """Each run on trial with its few nearest neighbours within `distance`."""
    judged = np.flatnonzero(survey.judged)
    _, found = KDTree(points).query(points[judged], _MOST_TWINS + 1, p=np.inf, distance_upper_bound=distance)
    pairs = {
        (min(one, other), max(one, other)) for one, row in zip(judged, found, strict=True) for other in row
    }
    return sorted((int(one), int(other)) for one, other in pairs if one != other and other < len(points))


def _both_ways(
    survey: Survey, first: int, second: int, misfits: Mapping[str, float], copied: bool
) -> Iterator[Finding]:
    """Both runs of a pair are reported, unless one fits its parameters far better or is the reference's."""
    for index, other_index in ((first, second), (second, first)):
        trace, other = survey.traces[index], survey.traces[other_index]
        own, others = (misfits.get(each.name, _PLAUSIBLE) for each in (trace, other))
        if survey.judged[index] and not (survey.judged[other_index] and others > max(3 * own, _PLAUSIBLE)):
            # A run with a fault of its own is bound to disagree.
            differences = _disagreement(trace, other) if np.isfinite(own) else ()
            for finding in _copy(trace, other) if copied else differences:
                yield replace(finding, decisive=bool(own > max(3 * others, _PLAUSIBLE) and np.isfinite(own)))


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
        if difference > _SAME_WAVEFORM**2 * total:
            return
    message = f"Its waveform is that of {other.name}, which is filed under other parameters."
    evidence = Evidence(
        trace.times,
        trace.amplitude(trace.dominant),
        np.interp(trace.times, other.times, other.amplitude(other.dominant)),
    )
    yield trace.finding(None, "duplicate", (trace.times[0], trace.times[-1]), CERTAIN, message, evidence)


def _are_equivalent(first: dict[str, float], second: dict[str, float]) -> bool:
    """A binary has two descriptions where its objects trade labels, or an angle comes full circle."""
    one, other = np.array([(first[name], second[name]) for name in first if name in second]).T
    turns = np.abs(one - other)[:, None] - [0.0, 2 * np.pi, 360.0]
    return np.allclose(np.sort(one), np.sort(other), rtol=0, atol=2e-3) or bool(
        (np.abs(turns).min(axis=1) < 2e-3).all()
    )


def _disagreement(trace: Trace, other: Trace) -> Iterator[Finding]:
    for mode, size, evidence in _differences(trace, other):
        message = f"{label(mode)} differs by {size:.0%} of its peak from {other.name}, at the same point."
        score = size / (_LEAST_BETWEEN_RUNS * _room(trace, mode))
        yield trace.finding(mode, "resolution-disagreement", _worst_span(evidence), score, message, evidence)


def _room(trace: Trace, mode: Mode) -> float:
    """Weak modes are less accurate."""
    return 1.0 if mode == trace.dominant else max(2.0, 0.2 * trace.peaks[trace.dominant] / trace.peaks[mode])


def _differences(trace: Trace, other: Trace) -> Iterator[tuple[Mode, float, Evidence]]:
    """The largest difference in amplitude around the merger, as a share of each mode's peak."""
    start, end = max(trace.times[0], other.times[0], -90), min(trace.times[-1] - 15, other.times[-1] - 15, 40)
    spans = trace.span(start, end), other.span(start, end)
    if end - start < 20 or not (is_untangled(trace, spans[0]) and is_untangled(other, spans[1])):
        return
    if (
        any(each.frame is None and not each.is_aligned for each in (trace, other))
        and trace.name != other.name
    ):
        return
    aligned = trace.frame is None and other.frame is None
    for mode in trace.audible:
        if mode in other.modes and not trace.is_memory(mode) and (aligned or mode[0] == mode[1]):
            own, twin = np.abs(untilted(trace, mode, spans[0])), np.abs(untilted(other, mode, spans[1]))
            size = np.abs(own - twin).max() / max(own.max(), twin.max())
            yield mode, float(size), Evidence(trace.times[spans[0]], own, twin)


def _worst_span(evidence: Evidence) -> tuple[float, float]:
    difference = np.abs(evidence.observed - evidence.expected)
    large = evidence.times[difference >= 0.5 * difference.max()]
    return large[0], large[-1]
