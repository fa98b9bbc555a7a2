"""Which comparison of shapes suits which runs."""

from dataclasses import replace

import numpy as np

from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.against_peers.bursts import TILTED_SPAN_M, check_bursts, check_tilted_mergers
from wavesmith.auditing.against_peers.inspirals import check_inspirals
from wavesmith.auditing.findings import CheckResult
from wavesmith.auditing.measures.binaries import objects_of
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace


def check_shapes(survey: Survey) -> CheckResult:
    """Plain inspirals are compared in amplitude and phase, and all else as complex series."""
    plain = np.array([trace.is_plain_inspiral for trace in survey.traces])
    if plain[survey.peers].sum() < limits.MOSTLY_PLAIN * survey.peers.sum():
        return check_bursts(survey)
    inspirals = survey.without(~plain)
    result = inspirals.by_remnant(check_inspirals)
    if any(trace.precesses for trace in survey.traces):
        result = _with_second_opinion(inspirals, result)
    elif survey.neighbourhood.is_common(survey.scores_in(result)):
        # What so many have, or neighbours share, shows that the inspirals are not plain after all.
        return check_bursts(survey)
    else:
        result = _borne_out(survey, result)
    others = survey.judged & ~plain
    return result + check_bursts(replace(survey, judged=others)) if others.any() else result


def _borne_out(survey: Survey, first: CheckResult) -> CheckResult:
    """Where stars are torn or touch, the crest moves abruptly between runs, and amplitude and phase with it.

    The complex series allow for that, so a finding at the merger must be at least a near miss in them.
    """
    earlier = {each.run for each in first.findings if each.end < -limits.MERGER_WITHIN_M}
    flagged = {each.run for each in first.findings} - earlier
    judged = np.array(
        [each.name in flagged and objects_of(each.run) != "black holes" for each in survey.traces]
    )
    second = check_bursts(replace(survey, judged=judged)).scores if judged.any() else {}
    cleared = {name: score for name, score in second.items() if score < limits.NEAR_MISS}
    return CheckResult([each for each in first.findings if each.run not in cleared], first.scores | cleared)


def _with_second_opinion(survey: Survey, first: CheckResult) -> CheckResult:
    """No frame undoes the tilt of a merger wholly, so there the complex series are the better judge."""
    survey = survey.without(~np.array([_can_be_seen_from_orbit(trace) for trace in survey.traces]))
    if survey.peers.sum() < limits.FEWEST_TILTED:
        return first
    second = check_tilted_mergers(survey)
    margins = {True: limits.TILTED_MARGIN_AT_MERGER, False: limits.TILTED_MARGIN_BEFORE}
    findings = [replace(old, score=old.score / margins[old.end > TILTED_SPAN_M[0]]) for old in first.findings]
    below = {name: min(score / limits.TILTED_MARGIN_BEFORE, 0.999) for name, score in first.scores.items()}
    first = CheckResult([], below) + CheckResult.of(findings)
    # Where both find a fault, the first names it better.
    named = {each.run for each in first.findings if each.end > TILTED_SPAN_M[0]}
    return first + CheckResult([each for each in second.findings if each.run not in named], second.scores)


def _can_be_seen_from_orbit(trace: Trace) -> bool:
    """At a larger tilt, (2,2) beats against (2,-2), and its phase no longer follows the orbit."""
    tilt = trace.largest_tilt(TILTED_SPAN_M[0], 10)
    return trace.dominant == (2, 2) and (2, -2) in trace.modes and tilt < limits.LARGEST_ORBITAL_TILT
