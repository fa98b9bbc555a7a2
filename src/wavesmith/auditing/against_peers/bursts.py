"""Against the other runs, as complex series: whatever is no plain inspiral, and tilted mergers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from operator import attrgetter

import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith._util.parallel import thread_map
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.against_peers.distortions import Profile
from wavesmith.auditing.against_peers.windows import PROFILES, TIMES_M, WIDTH_M, scored
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.neighbourhood import Neighbourhood
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.auditing.thresholds import Tolerance
from wavesmith.waveform.frames.coprecessing import halves
from wavesmith.waveform.modes import Mode, label

_STRIDE_M = 14
TILTED_SPAN_M = (-84, 56)

# From a run and a mode to the parts of it that a fault distorts alike: (part, time), on the run's times.
_Parts = Callable[[Trace, Mode], ComplexArray]


def check_bursts(survey: Survey) -> CheckResult:
    """All that is heard of collisions, captures, echoes, remnants and eccentric orbits."""
    onset = min(trace.marks.onset - trace.marks.peak for trace in survey.traces)
    fade = max(trace.fade for trace in survey.traces)
    windows = {
        centre: limits.AT_MERGER if abs(centre) < limits.MERGER_WITHIN_M else limits.AWAY_FROM_MERGER
        for centre in range(int(onset // _STRIDE_M) * _STRIDE_M, int(fade), _STRIDE_M)
        if abs(centre) < limits.MERGER_WITHIN_M or not centre % (2 * _STRIDE_M)
    }
    return CheckResult.of(_candidates(survey, windows, _as_heard))


def check_tilted_mergers(survey: Survey) -> CheckResult:
    """Both halves of each pair of modes, seen from the orbit. Runs must store (2,2) and their -m modes."""
    centres = range(TILTED_SPAN_M[0] + WIDTH_M // 2, TILTED_SPAN_M[1] - WIDTH_M // 2 + 1, _STRIDE_M)
    candidates = _candidates(survey, dict.fromkeys(centres, limits.TILTED_MERGER), _seen_from_orbit)
    faint = {
        (trace.name, mode)
        for trace in survey.traces
        for mode in trace.audible
        if mode[1] % 2 and trace.peaks[mode] < limits.NEARLY_CANCELLED * trace.peaks[2, 2]
    }
    candidates = [
        replace(each, score=limits.PRECESSING_WEIGHT * each.score) if (each.run, each.mode) in faint else each
        for each in candidates
    ]
    # A fault in (2,2) shows in every mode that is measured against it.
    causes = {each.run: each for each in sorted(candidates, key=attrgetter("score")) if each.mode == (2, 2)}
    return CheckResult.of(
        replace(cause, score=max(cause.score, each.score))
        if each.score >= 1 and (cause := causes.get(each.run)) and cause.score >= limits.TILTED_HINT
        else each
        for each in candidates
    )


def _as_heard(trace: Trace, mode: Mode) -> ComplexArray:
    """A real mode stays real: its analytic signal would smear a distortion that is briefer than a period."""
    series = halves(trace.modes, mode)[0][None]
    return series.conj() if mode[1] < 0 else series


def _seen_from_orbit(trace: Trace, mode: Mode) -> ComplexArray:
    """A tilt puts (l,m+1) into the odd half of (l,m). Dividing by (2,2) takes the common decay out too."""
    parts, top = np.array(halves(trace.modes, mode)), halves(trace.modes, (2, 2))[0] / trace.peaks[2, 2]
    orders = np.array([[mode[1]], [mode[1] + (mode[1] < mode[0])]])
    typical = np.exp(-np.logaddexp(0, (trace.times - 8) / 4) / 3)  # a black hole's decay, the same for all
    seen = parts * np.exp(-0.5j * orders * np.unwrap(np.angle(top))) * typical / np.hypot(np.abs(top), 0.003)
    return np.array([parts[0], seen[1]]) if mode == (2, 2) else seen


def _candidates(survey: Survey, windows: Mapping[int, Tolerance], parts_of: _Parts) -> list[Finding]:
    """Each run's worst distortion in each mode, in the windows that are centred on those times in M."""

    def in_mode(mode: Mode) -> list[Finding]:
        heard = survey.without([mode not in each.audible or each.is_memory(mode) for each in survey.traces])
        parts = [parts_of(trace, mode) / trace.peaks[mode] for trace in heard.traces]
        noise = np.array([trace.noise_level(mode) / trace.peaks[mode] for trace in heard.traces])
        spans = np.reshape([trace.times[[0, -1]] for trace in heard.traces], (-1, 2)).astype(int)

        def in_window(start: int, tolerance: Tolerance) -> Iterator[Finding]:
            rows = np.flatnonzero((spans[:, 0] <= start) & (spans[:, 1] >= start + WIDTH_M))
            if heard.peers[rows].sum() < limits.FEWEST_SHAPE_PEERS:
                return
            cut = np.stack([parts[row][:, start - spans[row, 0] :][:, : WIDTH_M + 1] for row in rows], 1)
            around = Neighbourhood.among(heard.points[rows], heard.peers[rows])
            sizes, scores = scored(cut.astype(complex), noise[rows], around, tolerance)
            for place, best in enumerate(scores.argmax(axis=1)):
                if heard.judged[rows[place]]:
                    size = sizes[place, best] * (1j if best >= len(PROFILES) else 1)
                    profile = PROFILES[best % len(PROFILES)]
                    yield _finding(heard.traces[rows[place]], mode, start, profile, size, scores[place, best])

        return [each for centre, rule in windows.items() for each in in_window(centre - WIDTH_M // 2, rule)]

    return [finding for found in thread_map(in_mode, survey.pairs) for finding in found]


def _finding(trace: Trace, mode: Mode, start: int, profile: Profile, size: complex, score: float) -> Finding:
    """`size` is imaginary for a distortion of the phase."""
    if score < limits.TILTED_HINT:
        return trace.finding(mode, "", (0, 0), score, "")
    placed = Profile(profile.values, start + profile.start, start + profile.end, profile.stays)
    kind, predicate = placed.describe(size.real + size.imag, bool(size.imag))
    span = trace.span(start - 20, start + WIDTH_M + 20)
    times, series = trace.times[span], trace.symmetric(mode, span)
    mended = series * np.exp(-size * np.interp(times - start, TIMES_M, profile.values))
    shown = np.real if size.imag else np.abs
    is_faint = np.interp((placed.start + placed.end) / 2, times, np.abs(series)) < 0.2 * np.abs(series).max()
    name = "real part" if size.imag else "amplitude"
    curve = Curve(times, shown(series), shown(mended), name, logarithmic=bool(is_faint and not size.imag))
    return trace.finding(mode, kind, (placed.start, placed.end), score, f"{label(mode)} {predicate}.", curve)
