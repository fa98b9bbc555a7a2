"""Against itself: steps, spikes and bursts of noise, which a sample's neighbours cannot predict.

A smooth wave of frequency `w`, sampled every `dt`, leaves about `(2 sin(w dt / 2))^6 / 30` of its
amplitude. That much is allowed, and so is the noise that the other runs have in that mode at that time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.robust import stretches, usual
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.lagrange import POINTS, surprise
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label, partner

_BLOCK_M = 10
_COARSE_STEPS_M = (2, 5)  # for noise that is smooth at the run's own sampling


@dataclass(frozen=True, eq=False)
class _Residuals:
    """Amplitudes, as (sampling step, pair of modes, block of time). All runs end on the same block."""

    edges: RealArray  # of the blocks, in M from the peak
    largest: RealArray
    explained: RealArray  # what the signal itself could leave, or too little to matter


def check_roughness(survey: Survey) -> CheckResult:
    # Bursts fade at any pace, so no line parts those that ring on from the rest.
    inspirals = any(trace.marks.inspirals for trace in survey.traces)
    return survey.by_remnant(_among_peers) if inspirals else _among_peers(survey)


def _among_peers(survey: Survey) -> CheckResult:
    fades = max(trace.fade for trace in survey.traces)
    last = max(limits.LEAST_RINGING_M, _BLOCK_M * int(fades // _BLOCK_M))
    measured = [_residuals(trace, last) for trace in survey.traces]
    blocks = max(residuals.largest.shape[-1] for residuals in measured)
    normal, moving = {}, np.array([not trace.marks.inspirals for trace in survey.traces])
    for mode in survey.pairs:
        levels = np.full((len(measured), 1 + len(_COARSE_STEPS_M), blocks), np.nan, np.float32)
        for row, trace, residuals in zip(levels, survey.traces, measured, strict=True):
            if mode in trace.audible:
                # Noise that comes at slightly different times in each run is still shared.
                position = trace.audible.index(mode)
                own, explained = residuals.largest[:, position], residuals.explained[:, position]
                beyond = np.where(own > limits.NOISE_FROM * explained, own, 0.0)
                row[:, blocks - own.shape[-1] :] = maximum_filter1d(beyond, 5)
        normal[mode] = np.broadcast_to(usual(levels, survey.peers), levels.shape)
        if moving.any():
            # A burst may start sharply, at a time that moves from run to run.
            nearby = survey.neighbourhood.shared(maximum_filter1d(np.nan_to_num(levels), 7))
            nearby *= moving[:, None, None] * limits.ROUGHER_THAN_NEARBY / limits.ROUGHER_THAN_USUAL
            normal[mode] = np.maximum(normal[mode], nearby)
    result = CheckResult.of(
        finding
        for index, trace in survey.on_trial()
        for position, mode in enumerate(trace.audible)
        for finding in _judged(trace, mode, measured[index], position, normal[mode][index])
    )
    # Among few runs it moves further than that, and shows in the neighbours' scores.
    scores = survey.scores_in(result)
    is_common = survey.neighbourhood.is_common(scores)
    most = np.inf if is_common else np.where(moving, limits.MOST_EXCUSED_ROUGHNESS, 1.0)
    allowed = np.clip(limits.ROUGHER_THAN_NEIGHBOURS * survey.neighbourhood.shared(scores), 1.0, most)
    return result.relative_to(dict(zip((each.name for each in survey.traces), allowed.tolist(), strict=True)))


def _in_blocks(times: RealArray, rows: RealArray, edges: RealArray) -> RealArray:
    """The largest value in each block; 0 in one that holds no sample."""
    bounds = np.searchsorted(times, edges)
    padded = np.concatenate([rows, np.zeros_like(rows[..., :1])], axis=-1)
    return np.maximum.reduceat(padded, bounds, axis=-1)[..., :-1] * (np.diff(bounds) > 0)


def _residuals(trace: Trace, last_m: int) -> _Residuals:
    edges = np.arange(last_m, min(trace.times[0], 0) - _BLOCK_M, -_BLOCK_M)[::-1]
    run, count = trace.run, len(trace.audible)
    # Both signs of m, where stored, come in two halves of one array.
    stored = trace.audible + [partner(mode) if partner(mode) in run.modes else mode for mode in trace.audible]
    own = slice(*np.searchsorted(run.times, trace.marks.peak + np.array([trace.times[0], last_m + 10])))
    even = np.array([trace.with_memory(mode) for mode in stored])
    samplings = [(trace.sample_times[own], np.array([run.modes[mode][own] for mode in stored], np.complex64))]
    samplings += [(trace.times[::step], even[:, ::step]) for step in _COARSE_STEPS_M]

    local = _in_blocks(trace.times, np.abs(even), edges).reshape(2, count, -1).max(axis=0)
    local = maximum_filter1d(local, 3)
    faintest = limits.ROUGHNESS_FLOOR_INSPIRAL if trace.orbits else limits.ROUGHNESS_FLOOR_BURST
    faintest *= local[:, edges[1:] > -40].max(axis=1, keepdims=True)
    least = limits.LEAST_ROUGHNESS * np.maximum(local, faintest)
    rates = _fastest_rate(trace, edges) * np.array([[mode[0] / trace.dominant[0]] for mode in trace.audible])
    # An m = 0 mode does not turn with the orbit: a star's pulsation can be faster.
    rates[[mode[1] == 0 != trace.dominant[1] for mode in trace.audible]] *= 2
    largest, explained = np.zeros((2, len(samplings), *local.shape), np.float32)
    for index, (times, rows) in enumerate(samplings):
        explained[index] = least
        if len(times) > POINTS:
            residual = _in_blocks(times, np.abs(surprise(times, rows)), edges)
            largest[index] = residual.reshape(2, count, -1).max(axis=0)
            steps = maximum_filter1d(_in_blocks(times, np.gradient(times), edges), 3)
            smooth = (2 * np.sin(np.minimum(rates * steps, np.pi) / 2)) ** 6 / 30
            explained[index] += limits.SMOOTH_WAVE_MARGIN * local * smooth
    if not trace.is_aligned:
        # Models of precession join two descriptions at the peak, and leave a seam there.
        explained[0][:, np.abs(edges[1:] - 0.5 * _BLOCK_M) < _BLOCK_M] *= limits.SEAM_MARGIN
    return _Residuals(edges, largest, explained)


def _fastest_rate(trace: Trace, edges: RealArray) -> RealArray:
    """A generous bound on the dominant mode's rate of change in each block, in 1/M."""
    series = trace.modes[trace.dominant]
    change, size = (gaussian_filter1d(np.abs(part) ** 2, 6.0) for part in (np.gradient(series), series))
    rate = np.sqrt(change / (size + 1e-6 * size.max() + 1e-30))
    rate = np.where(trace.times > 0, np.maximum(rate, rate[trace.span(0, 30)].max(initial=0.0)), rate)
    return 0.05 + 1.25 * maximum_filter1d(_in_blocks(trace.times, rate, edges), 3)


def _judged(
    trace: Trace, mode: Mode, residuals: _Residuals, position: int, normal: RealArray
) -> Iterator[Finding]:
    largest, edges = residuals.largest[:, position], residuals.edges
    normal = normal[:, -largest.shape[-1] :]
    # Where the peers say nothing, the run's own noise stands in for theirs, with more room.
    quiet, loud = np.quantile(largest, [0.3, 0.75], axis=-1, keepdims=True)
    least = np.maximum(normal, limits.OWN_QUIET_NOISE * quiet)
    noise = np.where(np.isnan(normal), limits.OWN_LOUD_NOISE * loud, least)
    scores = largest / np.maximum(residuals.explained[:, position], limits.ROUGHER_THAN_USUAL * noise)
    if trace.marks.junk_ends > trace.run.times[0]:  # the last of the junk still shows in the weakest modes
        scores[:, edges[:-1] < trace.times[0] + limits.JUNK_SETTLES_M] = 0
    worst = scores.max(axis=0)
    yield trace.finding(mode, "noise-burst", (0, 0), min(worst.max(), 0.999), "")
    for blocks in stretches(worst > 0.5, bridge=2) if worst.max() >= 1 else []:
        if worst[blocks].max() >= 1:
            span = (edges[blocks.start], edges[blocks.stop])
            sharp = scores[0, blocks].max() > limits.SHARP_ABOVE * worst[blocks].max()
            yield _named(trace, mode, span, worst[blocks].max(), sharp)


def _named(trace: Trace, mode: Mode, span: tuple[float, float], score: float, sharp: bool) -> Finding:
    times = trace.sample_times
    near = slice(*np.searchsorted(times, [span[0] - 60, span[1] + 60]))
    pair = np.array([trace.run.modes[each][near] for each in (mode, partner(mode)) if each in trace.modes])
    times, inside = times[near], (times[near] >= span[0]) & (times[near] <= span[1])
    residuals = np.abs(surprise(times, pair)) * inside if len(times) > POINTS else np.zeros(pair.shape)
    row = int(residuals.max(axis=1).argmax())
    series, residual = pair[row], residuals[row]
    large = np.flatnonzero(residual >= 0.3 * residual.max())
    curve = _curve(mode, times, series)
    if sharp and np.ptp(large) < POINTS:
        when, fraction = times[residual.argmax()], 3 * residual.max() / np.abs(series[large]).max()
        spike = len(large) > 2 and np.sort(residual)[-2] < limits.SPIKE_BELOW * residual.max()
        what = "has a spike" if spike else f"jumps by about {fraction:.0%} of its amplitude"
        message = f"{label(mode)} {what} at {when:.0f} M."
        kind = "spike" if spike else "step"
        return trace.finding(mode, kind, (when - 2, when + 2), score, message, curve)
    kind = "noise-burst" if sharp or span[1] - span[0] > 3 * _BLOCK_M else "rough-patch"
    message = f"{label(mode)} is far noisier than is normal for it between {span[0]:.0f} and {span[1]:.0f} M."
    # Splines of amplitude and phase, as in LVCNR files, ring at each null of a real mode.
    return replace(trace.finding(mode, kind, span, score, message, curve), decisive=not trace.is_memory(mode))


def _curve(mode: Mode, times: RealArray, series: ComplexArray) -> Curve:
    """The amplitude; of an m = 0 mode, whose amplitude has nulls, the rougher of its two parts."""
    name, shown, width_m = "amplitude", np.abs(series), 4.0
    if mode[1] == 0:
        parts = {"real part": series.real, "imaginary part": series.imag}
        name = max(parts, key=lambda part: np.abs(np.diff(parts[part], 4)).sum())
        shown, width_m = parts[name], 1.0
    smooth = gaussian_filter1d(shown, width_m / np.median(np.diff(times)), mode="nearest")
    return Curve(times, shown, smooth, name)
