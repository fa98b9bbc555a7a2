"""Which comparison of shapes suits which runs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wavesmith.auditing.against_peers.bursts import TILTED_SPAN_M, check_bursts, check_tilted_mergers
from wavesmith.auditing.against_peers.shape import check_shape
from wavesmith.auditing.findings import Outcome
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace

_MOSTLY_PLAIN = 0.75
_FEWEST_TILTED = 15
_LARGEST_TILT = 0.36  # tan(beta / 2): 40 degrees
_STRICTER_AT_MERGER, _STRICTER_BEFORE = 2.0, 1.3


def compare_shapes(survey: Survey) -> Outcome:
    """Plain inspirals are compared in amplitude and phase, and all else as complex series."""
    plain = np.array([trace.is_plain_inspiral for trace in survey.traces])
    if plain[survey.peers].sum() < _MOSTLY_PLAIN * survey.peers.sum():
        return check_bursts(survey)
    inspirals = survey.without(~plain)
    outcome = by_remnant(check_shape)(inspirals)
    scores = np.array([outcome.scores.get(trace.name, 0.0) for trace in survey.traces])
    if any(trace.precesses for trace in survey.traces):
        outcome = _with_second_opinion(inspirals, outcome)
    elif survey.neighbourhood.is_common(scores):
        # What so many have, or neighbours share, shows that the inspirals are not plain after all.
        return check_bursts(survey)
    others = survey.judged & ~plain
    return outcome + check_bursts(replace(survey, judged=others)) if others.any() else outcome


def _with_second_opinion(survey: Survey, first: Outcome) -> Outcome:
    """No frame undoes the tilt of a merger wholly, so there the complex series are the better judge."""
    survey = survey.without(~np.array([_can_be_seen_from_orbit(trace) for trace in survey.traces]))
    if survey.peers.sum() < _FEWEST_TILTED:
        return first
    second = check_tilted_mergers(survey)
    scores = [
        each.score / (_STRICTER_AT_MERGER if each.end > TILTED_SPAN_M[0] else _STRICTER_BEFORE)
        for each in first.findings
    ]
    findings = [replace(each, score=score) for each, score in zip(first.findings, scores, strict=True)]
    below = {name: min(score / _STRICTER_BEFORE, 0.999) for name, score in first.scores.items()}
    first = Outcome([], below) + Outcome.of(findings)
    # Where both find a fault, the first names it better.
    named = {each.run for each in first.findings if each.end > TILTED_SPAN_M[0]}
    return first + Outcome([each for each in second.findings if each.run not in named], second.scores)


def _can_be_seen_from_orbit(trace: Trace) -> bool:
    """At a larger tilt, (2,2) beats against (2,-2), and its phase no longer follows the orbit."""
    tilt = (
        0.0
        if trace.frame is None
        else np.abs(trace.frame.tilt[trace.span(TILTED_SPAN_M[0], 10)]).max(initial=0)
    )
    return trace.dominant == (2, 2) and (2, -2) in trace.modes and tilt < _LARGEST_TILT


def by_remnant(check: Callable[[Survey], Outcome]) -> Callable[[Survey], Outcome]:
    """Runs that leave a star are no peers of those that collapse."""

    def separately(survey: Survey) -> Outcome:
        stars = np.array([trace.rings_on for trace in survey.traces])
        parts = (survey.without(stars), survey.without(~stars))
        return sum((check(part) for part in parts if part.judged.any()), Outcome([], {}))

    return separately
