"""Against the other runs: humps, dips, ramps and slips of phase that no healthy inspiral shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.robust import far_tail
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.against_peers.basis import measure
from wavesmith.auditing.against_peers.distortions import Distortion, Profile, least_size, profiles_on
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.amplitude_phase import AmplitudePhase, Group, amplitudes_and_phases, mixes
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label

# Start, end and step in M. The merger has three zones, so that a noisy ringdown cannot spoil all.
_ZONES = ((-90, 50, 2), (-90, 24, 2), (-100, -2, 2), (-300, -30, 5), (-900, -180, 12), (-2400, -600, 30))
_FEWEST_POINTS = 25


@dataclass(frozen=True, eq=False)
class _Zone:
    start: float
    end: float
    step: int

    @cached_property
    def times(self) -> RealArray:
        return self.thinned(np.arange(self.start, self.end + 1))

    @cached_property
    def profiles(self) -> list[Profile]:
        return profiles_on(self.times, self.step)

    @cached_property
    def named(self) -> dict[bool, list[list[bool]]]:
        """For phase and for amplitude: which profiles have a name in the paper, added and taken off."""
        return {
            in_phase: [[each.is_named(sign, in_phase) for each in self.profiles] for sign in (1, -1)]
            for in_phase in (False, True)
        }

    def thinned(self, rows: RealArray) -> RealArray:
        """From whole M to the zone's step."""
        return uniform_filter1d(rows, self.step, mode="nearest")[..., self.step // 2 :: self.step]


def check_inspirals(survey: Survey) -> CheckResult:
    if survey.peers.sum() < limits.FEWEST_SHAPE_PEERS:
        return CheckResult()
    # A zone shrinks to what four peers in five cover.
    covered = np.array([trace.times[[0, -1]] for trace in survey.traces])[survey.peers]
    first = np.quantile(covered[:, 0], 0.8, method="higher")
    last = np.quantile(covered[:, 1], 0.2, method="lower")
    zones = [_Zone(max(start, first), min(end, last), step) for start, end, step in _ZONES]
    by_run = defaultdict(list)
    for mode in survey.pairs:
        noise = survey.noise_floor(mode)
        for zone in zones:
            if zone.end - zone.start >= _FEWEST_POINTS * zone.step:
                for finding, group in _in_zone(survey, mode, noise, zone):
                    by_run[finding.run].append((finding, group))
    return CheckResult.of(finding for candidates in by_run.values() for finding in _blamed(candidates))


def _in_zone(survey: Survey, mode: Mode, noise: float, zone: _Zone) -> Iterator[tuple[Finding, Group]]:
    """Each run's worst distortion in each group of a mode's curves."""
    groups = defaultdict(list)
    for index, trace in enumerate(survey.traces):
        if mode in trace.audible and trace.times[0] <= zone.start and trace.times[-1] >= zone.end:
            for wave in amplitudes_and_phases(trace, mode, trace.span(zone.start, zone.end), noise):
                groups[wave.group].append((index, wave))
    for group, entries in groups.items():
        peers = survey.peers[[index for index, _ in entries]]
        if peers.sum() < limits.FEWEST_SHAPE_PEERS:
            continue
        core = _core_fraction(mode, [survey.traces[index] for index, _ in entries], int(peers.sum()))
        amplitudes = _worst(np.array([wave.log_amplitude for _, wave in entries]), peers, zone, core, False)
        phases = _worst(np.array([wave.phase_rad for _, wave in entries]), peers, zone, core, True)
        worst = []
        for (index, wave), *both in zip(entries, amplitudes, phases, strict=True):
            trace = survey.traces[index]
            scores = [each.score * _weight_of(trace, mode, wave, zone.start, each) for each in both]
            worst.append(replace(both[int(np.argmax(scores))], score=max(scores)))
        # Mode mixing, and what is left of precession, give healthy runs a long tail that a fault must outdo.
        tail = 1.0
        if group != "own" or mixes(mode):
            tail = max(tail, far_tail(np.array([each.score for each in worst])[peers], tail))
        for (index, wave), found in zip(entries, worst, strict=True):
            if survey.judged[index]:
                found = replace(found, score=found.score / tail)
                yield _finding(survey.traces[index], mode, wave, zone, found), group


def _worst(
    rows: RealArray, peers: BoolArray, zone: _Zone, core: float, in_phase: bool
) -> Iterator[Distortion]:
    curves, profiles = zone.thinned(rows.astype(float)), zone.profiles
    curves -= curves.mean(axis=1, keepdims=True)
    # A run's level is free, and its peak may be misplaced by a few M.
    slope = np.gradient(np.median(curves[peers], axis=0), zone.step)
    free = np.array([np.ones_like(slope), 1.5 * slope, 3 * np.gradient(slope, zone.step)])
    found = measure(curves, peers, np.array([profile.values for profile in profiles]), free, core)
    # The most significant profile gives the score, since a lesser one may only echo it.
    significance = np.abs(found.sizes) / found.errors
    # Of those that fit about as well, one with a name in the WALDO paper gives the description.
    named = np.where(found.sizes > 0, *zone.named[in_phase])
    described = (significance * np.where(named, 1.5, 1.0)).argmax(axis=1)
    deviations = _deviations_needed(int(peers.sum()))
    for row, best in enumerate(significance.argmax(axis=1)):
        least = least_size(profiles[best], in_phase)
        score = abs(found.sizes[row, best]) / np.hypot(deviations * found.errors[row, best], least)
        yield Distortion(profiles[described[row]], float(found.sizes[row, described[row]]), score, in_phase)


def _finding(trace: Trace, mode: Mode, wave: AmplitudePhase, zone: _Zone, found: Distortion) -> Finding:
    kind, predicate = found.profile.describe(found.size, found.in_phase)
    span = (found.profile.start, zone.end if kind == "lazy-ringdown" else found.profile.end)
    curve = _curve(wave, zone, found) if found.score >= limits.INSPIRAL_HINT else None
    finding = trace.finding(mode, kind, span, found.score, f"{label(mode)} {predicate}.", curve)
    return replace(finding, decisive=_is_decisive(trace, mode, found)) if curve else finding


def _curve(wave: AmplitudePhase, zone: _Zone, found: Distortion) -> Curve:
    times = zone.start + np.arange(len(wave.series))
    fault = found.size * np.interp(times, zone.times, found.profile.values)
    if found.in_phase:
        return Curve(times, wave.series.real, (wave.series * np.exp(-1j * fault)).real, "real part")
    return Curve(times, np.abs(wave.series), np.abs(wave.series) * np.exp(-fault))


def _blamed(candidates: list[tuple[Finding, Group]]) -> Iterator[Finding]:
    """Where (l,l-1) disagrees with (l,l), the fault is in (l,l) if that hints at it on its own."""
    own = [each for each, group in candidates if group in ("own", "precessing")]
    hints = [each for each in own if each.score >= limits.INSPIRAL_HINT]
    for finding, group in candidates:
        if group == "implied" and finding.mode is not None:
            top = (finding.mode[0], finding.mode[0])
            near = (finding.start - 15, finding.end + 15)
            causes = [hint for hint in hints if hint.mode == top and hint.overlaps(*near)]
            if causes:
                cause = max(causes, key=lambda hint: hint.score)
                finding = replace(cause, score=max(cause.score, finding.score))
        yield finding


def _deviations_needed(peers: int) -> float:
    """How many errors make a finding. Few peers know the error poorly; many hold rarer healthy shapes."""
    return limits.DEVIATIONS + np.log(peers) + limits.DEVIATIONS_AMONG_FEW / peers


def _core_fraction(mode: Mode, traces: list[Trace], peers: int) -> float:
    """Below 1, what a few runs share counts as a fault. Among few, that holds for the cleanest modes only."""
    # From l = 4 on, neighbouring runs share bursts of noise and stray tones.
    plain = mode[0] < 4 and not mixes(mode) and all(trace.is_aligned for trace in traces)
    clean = plain or mode == traces[0].dominant
    fewest = limits.FEWEST_FOR_CLEAN_CORE if clean else limits.FEWEST_FOR_CORE
    return limits.CORE if peers >= fewest else 1.0


def _weight_of(trace: Trace, mode: Mode, wave: AmplitudePhase, start: float, found: Distortion) -> float:
    """Less than 1 where healthy runs differ much, because little of the signal is there."""
    centre = 0.5 * (found.profile.start + found.profile.end)
    there, weight = float(np.abs(wave.series[int(centre - start)])), 1.0
    faint = (limits.NEARLY_CANCELLED if mode[0] < 4 else limits.NEARLY_CANCELLED_L4) * trace.peaks[
        trace.dominant
    ]
    if mode[1] % 2 and wave.group != "implied" and trace.peaks[mode] < faint:
        weight = limits.CANCELLED_WEIGHT if found.in_phase or centre < -100 else limits.CANCELLED_AT_MERGER
    if mixes(mode) and wave.group != "implied" and centre > 5 and (found.in_phase or found.size < 0):
        weight *= limits.MIXED_WEIGHT
    if wave.group == "precessing":
        weight *= limits.PRECESSING_WEIGHT
    if wave.group == "tilted":  # a half of the mode, which may pass through a null
        weight *= there / max(there, 0.8 * trace.level(mode, centre - 5, centre + 5))
    return float(weight)


def _is_decisive(trace: Trace, mode: Mode, found: Distortion) -> bool:
    """False where the spins could be to blame: at a large tilt, or in an odd mode's slow, mild change."""
    if trace.largest_tilt(-90, 20) > limits.DECISIVE_TILT:
        return False
    return not (mode[1] % 2 and found.profile.end < -100 and abs(found.size) < limits.DECISIVE_ODD_SIZE)
