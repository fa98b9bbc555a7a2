"""Against the other runs: what follows the merger, where it may hold echoes or a star that rings on."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wavesmith._util.arrays import RealArray
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import Curve, Finding
from wavesmith.auditing.measures.amplitude_phase import mixes
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label


def check_tails(survey: Survey) -> Iterator[Finding]:
    yield from _missing_tails(survey)
    for mode in survey.pairs:
        yield from _flutters(survey, mode)
        yield from _plateaus(survey, mode)


def _flutters(survey: Survey, mode: Mode) -> Iterator[Finding]:
    noise = survey.noise_floor(mode)
    flutters = [_flutter(trace, mode, noise) for trace in survey.traces]
    scores = _scores(survey, np.array([size for size, _ in flutters]), limits.LEAST_FLUTTER)
    for index, trace in survey.on_trial():
        (size, curve), score = flutters[index], scores[index] / survey.leeway(trace)
        if curve and np.isfinite(score):
            message = f"{label(mode)} oscillates by {size:.0%} after the peak, unlike the other runs."
            yield trace.finding(mode, "rippled-ringdown", (10.0, curve.times[-1]), score, message, curve)


def _plateaus(survey: Survey, mode: Mode) -> Iterator[Finding]:
    levels = np.array([_end_level(trace, mode) for trace in survey.traces])
    # The same noise is a larger fraction of a faint run.
    floors = levels * [trace.peaks.get(mode, np.nan) for trace in survey.traces]
    scores = np.minimum(_scores(survey, levels, limits.LEAST_PLATEAU), _scores(survey, floors, 1e-30))
    for index, trace in survey.on_trial():
        level, score = levels[index], scores[index]
        if np.isfinite(score) and level < limits.LOUDEST_PLATEAU and _is_level(trace, mode):
            message = f"{label(mode)} levels off at {level:.1%} of its peak, where the other runs fade."
            curve = Curve(trace.times, trace.amplitude(mode), logarithmic=True)
            yield trace.finding(mode, "asymptotic-ringdown", (20.0, trace.times[-1]), score, message, curve)


def _missing_tails(survey: Survey) -> Iterator[Finding]:
    """A run that stops far sooner than its neighbours, while they are still heard."""
    for index, trace in survey.on_trial():
        end, others = trace.times[-1], [survey.traces[row] for row in survey.neighbourhood.nearest[index]]
        longer = [other for other in others if end < limits.EARLY_END * other.times[-1]]
        if len(longer) < limits.LONGER_NEIGHBOURS * len(others) or not others:
            continue
        powers = [(other.amplitude(other.dominant) ** 2, other.times > end) for other in longer]
        fraction = np.median([each[later].sum() / each.sum() for each, later in powers])
        # One that ends in silence may have ended rightly, but one that ends loud has been cut.
        kind = "missing-tail" if trace.marks.ends_quietly else "short-ringdown"
        message = f"It ends {end:.0f} M after the peak, with {fraction:.0%} of its neighbours' power to come."
        score = fraction / limits.LEAST_MISSING_POWER
        yield trace.finding(trace.dominant, kind, (end, end + 50), score, message)


def _scores(survey: Survey, sizes: RealArray, least: float) -> RealArray:
    """NaN where too few peers have the measure."""
    return sizes / np.maximum(least, limits.TAIL_OVER_PEERS * survey.normal(sizes))


def _flutter(trace: Trace, mode: Mode, noise: float) -> tuple[float, Curve | None]:
    """The lasting oscillation of the amplitude with periods under 30 M. A median ignores single nulls."""
    span = trace.span(-10, trace.fade + 20)
    if not _has_tail(trace, mode) or trace.times[-1] < 45 or mixes(mode):
        return np.nan, None
    times, amplitude = trace.times[span], np.abs(trace.symmetric(mode, span))
    floor = max(10 * noise, 0.01 * trace.peaks[mode])
    residual = np.log(np.hypot(amplitude, floor))
    for _ in range(2):  # twice, so that the curvature of a smooth burst drops out too
        residual = residual - gaussian_filter1d(residual, 6.0, mode="nearest")
    heard = (times > 10) & (times < trace.times[-1] - 12) & (amplitude > 2 * floor)
    if heard.sum() < 20:
        return np.nan, None
    curve = Curve(times, amplitude, amplitude * np.exp(-residual), logarithmic=True)
    size = float(np.sqrt(2) * np.median(np.abs(residual[heard])))
    swings = np.count_nonzero(np.diff(np.sign(residual[heard & (np.abs(residual) > 0.5 * size)])))
    return size if swings >= limits.FEWEST_SWINGS else min(size, 0.9 * limits.LEAST_FLUTTER), curve


def _has_tail(trace: Trace, mode: Mode) -> bool:
    return mode in trace.audible and not trace.precesses and not trace.is_memory(mode)


def _end_level(trace: Trace, mode: Mode) -> float:
    if not _has_tail(trace, mode) or trace.times[-1] < limits.SHORTEST_TAIL_M:
        return np.nan
    return trace.level(mode, trace.times[-1] - 30, np.inf) / trace.peaks[mode]


def _is_level(trace: Trace, mode: Mode) -> bool:
    end = trace.times[-1]
    return trace.level(mode, 0.85 * end, end) > limits.LEVEL_ABOVE * trace.level(mode, 0.7 * end, 0.85 * end)
