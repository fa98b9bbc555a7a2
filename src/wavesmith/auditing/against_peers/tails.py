"""Against the other runs: what follows the merger, where it may hold echoes or a star that rings on."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wavesmith._util.arrays import RealArray
from wavesmith._util.robust import usual
from wavesmith.auditing.against_peers.strictness import mixes
from wavesmith.auditing.findings import Evidence, Finding
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label

_LEAST_FLUTTER = 0.02  # of the local amplitude
_LEAST_PLATEAU, _LOUDEST_PLATEAU = 0.012, 0.1  # of the mode's peak; above that, a star rings on
_ABOVE_OTHERS = 3.0
_LEAST_MISSING = 0.02  # of a run's power
_SHORTEST_TAIL_M = 130.0


def check_tails(survey: Survey) -> list[Finding]:
    candidates = list(_missing_tails(survey))
    for mode in survey.pairs:
        noise = survey.noise_floor(mode)
        flutters = [_flutter(trace, mode, noise) for trace in survey.traces]
        sizes = np.array([size for size, _ in flutters])
        scores = _scores(survey, sizes, _LEAST_FLUTTER) / [survey.leeway(trace) for trace in survey.traces]
        for index, trace in survey.on_trial():
            if (evidence := flutters[index][1]) is not None and np.isfinite(scores[index]):
                message = (
                    f"{label(mode)} oscillates by {sizes[index]:.0%} after the peak, unlike the other runs."
                )
                span = (10.0, evidence.times[-1])
                candidates.append(
                    trace.finding(mode, "rippled-ringdown", span, scores[index], message, evidence)
                )
        levels = np.array([_end_level(trace, mode) for trace in survey.traces])
        # The same noise is a larger share of a faint run.
        floors = levels * [trace.peaks.get(mode, np.nan) for trace in survey.traces]
        scores = np.minimum(_scores(survey, levels, _LEAST_PLATEAU), _scores(survey, floors, 1e-30))
        for index, trace in survey.on_trial():
            if np.isfinite(scores[index]) and levels[index] < _LOUDEST_PLATEAU and _is_level(trace, mode):
                message = (
                    f"{label(mode)} levels off at {levels[index]:.1%} of its peak, where the other runs fade."
                )
                evidence = Evidence(trace.times, trace.amplitude(mode), logarithmic=True)
                span = (20.0, trace.times[-1])
                candidates.append(
                    trace.finding(mode, "asymptotic-ringdown", span, scores[index], message, evidence)
                )
    return candidates


def _missing_tails(survey: Survey) -> Iterator[Finding]:
    """A run that stops far sooner than its neighbours, while they are still heard."""
    for index, trace in survey.on_trial():
        end, others = trace.times[-1], [survey.traces[row] for row in survey.neighbourhood.nearest[index]]
        longer = [other for other in others if end < 0.6 * other.times[-1]]
        if len(longer) < 0.7 * len(others) or not others:
            continue
        powers = [other.amplitude(other.dominant) ** 2 for other in longer]
        share = np.median(
            [each[other.times > end].sum() / each.sum() for other, each in zip(longer, powers, strict=True)]
        )
        # One that ends in silence may have ended rightly, but one that ends loud has been cut.
        kind = "missing-tail" if trace.marks.ends_quietly else "short-ringdown"
        message = f"It ends {end:.0f} M after the peak, with {share:.0%} of its neighbours' power to come."
        yield trace.finding(trace.dominant, kind, (end, end + 50), share / _LEAST_MISSING, message)


def _scores(survey: Survey, sizes: RealArray, least: float) -> RealArray:
    """NaN where too few peers have the measure."""
    normal = np.maximum(usual(sizes, survey.peers), survey.neighbourhood.shared(sizes))
    return sizes / np.maximum(least, _ABOVE_OTHERS * normal)


def _flutter(trace: Trace, mode: Mode, noise: float) -> tuple[float, Evidence | None]:
    """The lasting oscillation of the amplitude with periods under 30 M. A median ignores single nulls."""
    span = trace.span(-10, trace.marks.fade - trace.marks.peak + 20)
    if (
        mode not in trace.audible
        or trace.precesses
        or trace.times[-1] < 45
        or trace.is_memory(mode)
        or mixes(mode)
    ):
        return np.nan, None
    times, amplitude = trace.times[span], np.abs(trace.symmetric(mode, span))
    floor = max(10 * noise, 0.01 * trace.peaks[mode])
    residual = np.log(np.hypot(amplitude, floor))
    for _ in range(2):  # twice, so that the curvature of a smooth burst drops out too
        residual = residual - gaussian_filter1d(residual, 6.0, mode="nearest")
    heard = (times > 10) & (times < trace.times[-1] - 12) & (amplitude > 2 * floor)
    if heard.sum() < 20:
        return np.nan, None
    evidence = Evidence(times, amplitude, amplitude * np.exp(-residual), logarithmic=True)
    size = float(np.sqrt(2) * np.median(np.abs(residual[heard])))
    swings = np.count_nonzero(np.diff(np.sign(residual[heard & (np.abs(residual) > 0.5 * size)])))
    return size if swings >= 3 else min(size, 0.9 * _LEAST_FLUTTER), evidence


def _end_level(trace: Trace, mode: Mode) -> float:
    if (
        mode not in trace.audible
        or trace.times[-1] < _SHORTEST_TAIL_M
        or trace.is_memory(mode)
        or trace.precesses
    ):
        return np.nan
    return trace.level(mode, trace.times[-1] - 30, np.inf) / trace.peaks[mode]


def _is_level(trace: Trace, mode: Mode) -> bool:
    end = trace.times[-1]
    return trace.level(mode, 0.85 * end, end) > 0.85 * trace.level(mode, 0.7 * end, 0.85 * end)
