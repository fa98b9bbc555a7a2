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
from wavesmith.auditing.findings import Evidence, Finding, Outcome
from wavesmith.auditing.measures.stencils import POINTS, surprise
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label, partner

_BLOCK_M = 10
_SETTLING_M = 30
_RINGS_FOR_M = 100  # at the least; once a run has faded, nothing is left of the signal to spoil
_COARSE_STEPS_M = (2, 5)  # for noise that is smooth at the run's own sampling
_LEAST = 0.012  # of the local amplitude; a step leaves a third of its size
_ABOVE_USUAL, _ABOVE_NEIGHBOURS = 5.0, 3.0


@dataclass(frozen=True, eq=False)
class _Profile:
    """Each array is indexed by sampling step, pair of modes and block of time. The last block is shared."""

    edges: RealArray  # of the blocks, in M from the peak
    largest: RealArray
    explained: RealArray  # what the signal itself could leave, or too little to matter


def check_roughness(survey: Survey) -> Outcome:
    fades = max(trace.marks.fade - trace.marks.peak for trace in survey.traces)
    last = max(_RINGS_FOR_M, _BLOCK_M * int(fades // _BLOCK_M))
    profiles = [_profile(trace, last) for trace in survey.traces]
    blocks = max(profile.largest.shape[-1] for profile in profiles)
    normal, moving = {}, np.array([not trace.marks.inspirals for trace in survey.traces])
    for mode in survey.pairs:
        levels = np.full((len(profiles), 1 + len(_COARSE_STEPS_M), blocks), np.nan, np.float32)
        for row, trace, profile in zip(levels, survey.traces, profiles, strict=True):
            if mode in trace.audible:
                # Noise that comes at slightly different times in each run is still shared.
                own = profile.largest[:, trace.audible.index(mode)]
                beyond = np.where(own > profile.explained[:, trace.audible.index(mode)] / 20, own, 0.0)
                row[:, blocks - own.shape[-1] :] = maximum_filter1d(beyond, 5)
        normal[mode] = np.broadcast_to(usual(levels, survey.peers), levels.shape)
        if moving.any():
            # A burst may start sharply, at a time that moves from run to run.
            nearby = (
                survey.neighbourhood.shared(maximum_filter1d(np.nan_to_num(levels), 7))
                * moving[:, None, None]
            )
            normal[mode] = np.maximum(normal[mode], nearby * 2 / _ABOVE_USUAL)
    outcome = Outcome.of(
        finding
        for index, trace in survey.on_trial()
        for position, mode in enumerate(trace.audible)
        for finding in _judged(trace, mode, profiles[index], position, normal[mode][index])
    )
    # Among few runs it moves further than that, and shows in the neighbours' scores.
    scores = np.array([outcome.scores.get(trace.name, 0.0) for trace in survey.traces])
    most = np.inf if survey.neighbourhood.is_common(scores) else np.where(moving, 2.0, 1.0)
    allowed = np.clip(_ABOVE_NEIGHBOURS * survey.neighbourhood.shared(scores), 1.0, most)
    return outcome.relative_to(
        {trace.name: float(each) for trace, each in zip(survey.traces, allowed, strict=True)}
    )


def _in_blocks(times: RealArray, rows: RealArray, edges: RealArray) -> RealArray:
    """The largest value in each block; 0 in one that holds no sample."""
    bounds = np.searchsorted(times, edges)
    padded = np.concatenate([rows, np.zeros_like(rows[..., :1])], axis=-1)
    return np.maximum.reduceat(padded, bounds, axis=-1)[..., :-1] * (np.diff(bounds) > 0)


def _profile(trace: Trace, last_m: int) -> _Profile:
    edges = np.arange(last_m, min(trace.times[0], 0) - _BLOCK_M, -_BLOCK_M)[::-1]
    run, count = trace.run, len(trace.audible)
    # Both signs of m, where stored, come in two halves of one array.
    stored = [
        *trace.audible,
        *(partner(mode) if partner(mode) in run.modes else mode for mode in trace.audible),
    ]
    own = slice(*np.searchsorted(run.times, trace.marks.peak + np.array([trace.times[0], last_m + 10])))
    even = np.array([trace.with_memory(mode) for mode in stored])
    samplings = [
        (run.times[own] - trace.marks.peak, np.array([run.modes[mode][own] for mode in stored], np.complex64))
    ]
    samplings += [(trace.times[::step], even[:, ::step]) for step in _COARSE_STEPS_M]

    local = maximum_filter1d(
        _in_blocks(trace.times, np.abs(even), edges).reshape(2, count, -1).max(axis=0), 3
    )
    faintest = 0.2 if trace.orbits else 0.05  # of the peak; bursts hold much of their signal low down
    least = _LEAST * np.maximum(local, faintest * local[:, edges[1:] > -40].max(axis=1, keepdims=True))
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
            explained[index] += 2 * local * (2 * np.sin(np.minimum(rates * steps, np.pi) / 2)) ** 6 / 30
    if not trace.is_aligned:
        # Models of precession join two descriptions at the peak, and leave a seam there.
        explained[0][:, np.abs(edges[1:] - 0.5 * _BLOCK_M) < _BLOCK_M] *= 6
    return _Profile(edges, largest, explained)


def _fastest_rate(trace: Trace, edges: RealArray) -> RealArray:
    """A generous bound on the dominant mode's rate of change in each block, in 1/M."""
    series = trace.modes[trace.dominant]
    change, size = (gaussian_filter1d(np.abs(part) ** 2, 6.0) for part in (np.gradient(series), series))
    rate = np.sqrt(change / (size + 1e-6 * size.max() + 1e-30))
    rate = np.where(trace.times > 0, np.maximum(rate, rate[trace.span(0, 30)].max(initial=0.0)), rate)
    return 0.05 + 1.25 * maximum_filter1d(_in_blocks(trace.times, rate, edges), 3)


def _judged(
    trace: Trace, mode: Mode, profile: _Profile, position: int, normal: RealArray
) -> Iterator[Finding]:
    largest, edges = profile.largest[:, position], profile.edges
    normal = normal[:, -largest.shape[-1] :]
    # Where the peers say nothing, the run's own noise stands in for theirs, with more room.
    quiet, loud = np.quantile(largest, [0.3, 0.75], axis=-1, keepdims=True)
    noise = np.where(np.isnan(normal), 4 * loud, np.maximum(normal, 0.5 * quiet))
    scores = largest / np.maximum(profile.explained[:, position], _ABOVE_USUAL * noise)
    if trace.marks.junk_ends > trace.run.times[0]:  # the last of the junk still shows in the weakest modes
        scores[:, edges[:-1] < trace.times[0] + _SETTLING_M] = 0
    worst = scores.max(axis=0)
    yield trace.finding(mode, "noise-burst", (0, 0), min(worst.max(), 0.999), "")
    for blocks in stretches(worst > 0.5, bridge=2) if worst.max() >= 1 else []:
        if worst[blocks].max() >= 1:
            span = (edges[blocks.start], edges[blocks.stop])
            yield _named(
                trace, mode, span, worst[blocks].max(), scores[0, blocks].max() > 0.4 * worst[blocks].max()
            )


def _named(trace: Trace, mode: Mode, span: tuple[float, float], score: float, sharp: bool) -> Finding:
    times = trace.run.times - trace.marks.peak
    near = slice(*np.searchsorted(times, [span[0] - 60, span[1] + 60]))
    pair = np.array(
        [trace.run.modes[either][near] for either in (mode, partner(mode)) if either in trace.modes]
    )
    times, inside = times[near], (times[near] >= span[0]) & (times[near] <= span[1])
    residuals = np.abs(surprise(times, pair)) * inside if len(times) > POINTS else np.zeros(pair.shape)
    row = int(residuals.max(axis=1).argmax())
    series, residual = pair[row], residuals[row]
    large = np.flatnonzero(residual >= 0.3 * residual.max())
    evidence = _evidence(mode, times, series)
    if sharp and np.ptp(large) < POINTS:
        when, share = times[residual.argmax()], 3 * residual.max() / np.abs(series[large]).max()
        spike = len(large) > 2 and np.sort(residual)[-2] < 0.85 * residual.max()
        what = "has a spike" if spike else f"jumps by about {share:.0%} of its amplitude"
        message = f"{label(mode)} {what} at {when:.0f} M."
        kind = "spike" if spike else "step"
        return trace.finding(mode, kind, (when - 2, when + 2), score, message, evidence)
    kind = "noise-burst" if sharp or span[1] - span[0] > 3 * _BLOCK_M else "rough-patch"
    message = f"{label(mode)} is far noisier than is normal for it between {span[0]:.0f} and {span[1]:.0f} M."
    # Splines of amplitude and phase, as in LVCNR files, ring at each null of a real mode.
    return replace(
        trace.finding(mode, kind, span, score, message, evidence), decisive=not trace.is_memory(mode)
    )


def _evidence(mode: Mode, times: RealArray, series: ComplexArray) -> Evidence:
    """The amplitude; of an m = 0 mode, whose amplitude has nulls, the rougher of its two parts."""
    name, shown, width_m = "amplitude", np.abs(series), 4.0
    if mode[1] == 0:
        parts = {"real part": series.real, "imaginary part": series.imag}
        name = max(parts, key=lambda part: np.abs(np.diff(parts[part], 4)).sum())
        shown, width_m = parts[name], 1.0
    smooth = gaussian_filter1d(shown, width_m / np.median(np.diff(times)), mode="nearest")
    return Evidence(times, shown, smooth, name)
