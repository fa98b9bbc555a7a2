"""Against the other runs: humps, dips, ramps and slips of phase that no healthy inspiral shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.robust import far_tail
from wavesmith.auditing.against_peers.basis import measure
from wavesmith.auditing.against_peers.strictness import (
    core_share,
    deviations_needed,
    is_decisive,
    mixes,
    weight_of,
)
from wavesmith.auditing.against_peers.templates import (
    FEWEST_PEERS,
    Distortion,
    Template,
    least_size,
    templates_on,
)
from wavesmith.auditing.findings import Evidence, Finding, Outcome
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.auditing.measures.views import Group, View, views_of
from wavesmith.waveform.modes import Mode, label

# Start, end and step in M. The merger has three zones, so that a noisy ringdown cannot spoil all.
_ZONES = ((-90, 50, 2), (-90, 24, 2), (-100, -2, 2), (-300, -30, 5), (-900, -180, 12), (-2400, -600, 30))
_FEWEST_POINTS = 25
_HINT = 0.3  # a score that is no finding, but says which of two modes is at fault


@dataclass(frozen=True, eq=False)
class _Zone:
    start: float
    end: float
    step: int

    @cached_property
    def times(self) -> RealArray:
        return self.thinned(np.arange(self.start, self.end + 1))

    @cached_property
    def templates(self) -> list[Template]:
        return templates_on(self.times, self.step)

    @cached_property
    def named(self) -> dict[bool, list[list[bool]]]:
        """For phase and for amplitude: which templates have a name in the paper, added and taken off."""
        return {
            in_phase: [[each.is_named(sign, in_phase) for each in self.templates] for sign in (1, -1)]
            for in_phase in (False, True)
        }

    def thinned(self, rows: RealArray) -> RealArray:
        """From whole M to the zone's step."""
        return uniform_filter1d(rows, self.step, mode="nearest")[..., self.step // 2 :: self.step]


def check_shape(survey: Survey) -> Outcome:
    if survey.peers.sum() < FEWEST_PEERS:
        return Outcome([], {})
    # A zone shrinks to what four peers in five cover.
    covered = np.array([trace.times[[0, -1]] for trace in survey.traces])[survey.peers]
    first, last = (
        np.quantile(covered[:, 0], 0.8, method="higher"),
        np.quantile(covered[:, 1], 0.2, method="lower"),
    )
    zones = [_Zone(max(start, first), min(end, last), step) for start, end, step in _ZONES]
    by_run = defaultdict(list)
    for mode in survey.pairs:
        noise = survey.noise_floor(mode)
        for zone in zones:
            if zone.end - zone.start >= _FEWEST_POINTS * zone.step:
                for finding, group in _in_zone(survey, mode, noise, zone):
                    by_run[finding.run].append((finding, group))
    return Outcome.of(finding for candidates in by_run.values() for finding in _blamed(candidates))


def _in_zone(survey: Survey, mode: Mode, noise: float, zone: _Zone) -> Iterator[tuple[Finding, Group]]:
    """Each run's worst distortion in each of a mode's views."""
    groups = defaultdict(list)
    for index, trace in enumerate(survey.traces):
        if mode in trace.audible and trace.times[0] <= zone.start and trace.times[-1] >= zone.end:
            for view in views_of(trace, mode, trace.span(zone.start, zone.end), noise):
                groups[view.group].append((index, view))
    for group, members in groups.items():
        peers = survey.peers[[index for index, _ in members]]
        if peers.sum() < FEWEST_PEERS:
            continue
        core = core_share(mode, [survey.traces[index] for index, _ in members], int(peers.sum()))
        amplitudes = _worst(np.array([view.log_amplitude for _, view in members]), peers, zone, core, False)
        phases = _worst(np.array([view.phase_rad for _, view in members]), peers, zone, core, True)
        worst = []
        for (index, view), *both in zip(members, amplitudes, phases, strict=True):
            trace = survey.traces[index]
            scores = [each.score * weight_of(trace, mode, view, zone.start, each) for each in both]
            worst.append(replace(both[int(np.argmax(scores))], score=max(scores)))
        # Mode mixing, and what is left of precession, give healthy runs a long tail that a fault must outdo.
        tail = 1.0
        if group != "own" or mixes(mode):
            tail = max(tail, far_tail(np.array([each.score for each in worst])[peers], tail))
        for (index, view), found in zip(members, worst, strict=True):
            if survey.judged[index]:
                yield (
                    _finding(
                        survey.traces[index], mode, view, zone, replace(found, score=found.score / tail)
                    ),
                    group,
                )


def _worst(
    rows: RealArray, peers: BoolArray, zone: _Zone, core: float, in_phase: bool
) -> Iterator[Distortion]:
    curves, templates = zone.thinned(rows.astype(float)), zone.templates
    curves -= curves.mean(axis=1, keepdims=True)
    # A run's level is free, and its peak may be misplaced by a few M.
    slope = np.gradient(np.median(curves[peers], axis=0), zone.step)
    free = np.array([np.ones_like(slope), 1.5 * slope, 3 * np.gradient(slope, zone.step)])
    found = measure(curves, peers, np.array([template.curve for template in templates]), free, core)
    # The most significant template gives the score, since a lesser one may only echo it.
    significance = np.abs(found.sizes) / found.errors
    # Of those that fit about as well, one with a name in the WALDO paper gives the description.
    named = np.where(found.sizes > 0, *zone.named[in_phase])
    described = (significance * np.where(named, 1.5, 1.0)).argmax(axis=1)
    deviations = deviations_needed(int(peers.sum()))
    for row, best in enumerate(significance.argmax(axis=1)):
        least = least_size(templates[best], in_phase)
        score = abs(found.sizes[row, best]) / np.hypot(deviations * found.errors[row, best], least)
        yield Distortion(templates[described[row]], float(found.sizes[row, described[row]]), score, in_phase)


def _finding(trace: Trace, mode: Mode, view: View, zone: _Zone, found: Distortion) -> Finding:
    kind, predicate = found.template.describe(found.size, found.in_phase)
    span = (found.template.start, zone.end if kind == "lazy-ringdown" else found.template.end)
    evidence = _evidence(view, zone, found) if found.score >= _HINT else None
    finding = trace.finding(mode, kind, span, found.score, f"{label(mode)} {predicate}.", evidence)
    return finding if found.score < _HINT else replace(finding, decisive=is_decisive(trace, mode, found))


def _evidence(view: View, zone: _Zone, found: Distortion) -> Evidence:
    times = zone.start + np.arange(len(view.series))
    fault = found.size * np.interp(times, zone.times, found.template.curve)
    if found.in_phase:
        return Evidence(times, view.series.real, (view.series * np.exp(-1j * fault)).real, "real part")
    return Evidence(times, np.abs(view.series), np.abs(view.series) * np.exp(-fault))


def _blamed(candidates: list[tuple[Finding, Group]]) -> Iterator[Finding]:
    """Where (l,l-1) disagrees with (l,l), the fault is in (l,l) if that hints at it on its own."""
    hints = [
        finding for finding, group in candidates if group in ("own", "tangled") and finding.score >= _HINT
    ]
    for finding, group in candidates:
        if group == "implied" and finding.mode is not None:
            top = (finding.mode[0], finding.mode[0])
            causes = [
                hint
                for hint in hints
                if hint.mode == top and hint.overlaps(finding.start - 15, finding.end + 15)
            ]
            if causes:
                cause = max(causes, key=lambda hint: hint.score)
                finding = replace(cause, score=max(cause.score, finding.score))
        yield finding
