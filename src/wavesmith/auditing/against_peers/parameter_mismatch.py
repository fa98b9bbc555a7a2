"""Against the other runs: does a waveform fit the parameters that it is filed under?

Each run's loudness and frequency are predicted from its neighbours. A miss counts only where the
neighbours themselves are predicted well, so that a fringe or a sparse corner is no fault.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.amplitude_phase import has_trusted_frame, untilted
from wavesmith.auditing.measures.prediction import fewest_runs, stencils
from wavesmith.auditing.measures.survey import Survey, points_of
from wavesmith.auditing.measures.traces import Trace
from wavesmith.catalog.run import Run
from wavesmith.waveform.frames.coprecessing import halves
from wavesmith.waveform.modes import Mode, label

_TIMES_M = np.arange(-60.0, 31.0, 3.0)  # from the centre of the run's power


@dataclass(frozen=True, eq=False)
class Misses:
    """How far each run lies from its prediction in one feature, and how far it may."""

    expected: RealArray  # (run, time)
    sizes: RealArray  # (run,), relative
    scores: RealArray
    at_edge: BoolArray


def check_parameters(survey: Survey) -> CheckResult:
    return survey.by_remnant(_among_peers)


def at_nulls(runs: Sequence[Run], silent: BoolArray) -> BoolArray:
    """The silent runs towards which their neighbours' power falls to nothing. All values must be finite."""
    if (
        not silent.any()
        or not (points := points_of(runs)).size
        or sum(~silent) < fewest_runs(points.shape[1])
    ):
        return np.zeros_like(silent)
    # Unlike the amplitude, the power is smooth across a null.
    powers, fit = np.array([sum(run.powers.values()) for run in runs]), stencils(points, ~silent)
    return silent & (np.abs(fit.predict(powers)) < limits.NULL_BELOW * powers[fit.neighbours].mean(axis=1))


def _among_peers(survey: Survey) -> CheckResult:
    points = survey.points
    if not points.shape[1]:
        return CheckResult()
    features = [dict(_features(trace)) for trace in survey.traces]
    candidates = []
    for mode, name in sorted({key for index, _ in survey.on_trial() for key in features[index]}):
        rows = np.flatnonzero([(mode, name) in each for each in features])
        if survey.peers[rows].sum() < fewest_runs(points.shape[1]):
            continue
        values = np.array([features[row][mode, name] for row in rows])
        misses = _misses(points[rows], values, survey.peers[rows], limits.LEAST_MISS[name])
        if survey.has_fringes:
            misses = replace(misses, scores=misses.scores / limits.FRINGE_LEEWAY)
        for position in np.flatnonzero(survey.judged[rows]):
            trace = survey.traces[rows[position]]
            candidates.append(_finding(trace, mode, name, values[position], misses, position))
    return CheckResult.of(candidates)


def _features(trace: Trace) -> Iterator[tuple[tuple[Mode, str], RealArray]]:
    span = trace.span(-90, 50)
    times = trace.times[span]
    if times[0] > -60 or times[-1] < 45 or not has_trusted_frame(trace, trace.span(-90, 30)):
        return
    if trace.frame is None and not trace.is_aligned:
        return
    dominant = untilted(trace, trace.dominant, span)
    # Unlike a crest, this centre moves smoothly where two bursts trade places.
    centre = 0.0 if trace.orbits else np.average(times, weights=np.abs(dominant) ** 4 * (times > -45))
    wanted = _TIMES_M + centre
    turn = dominant[1:] * dominant[:-1].conj()
    bells = np.exp(-0.5 * ((times[1:] - wanted[:, None]) / 8) ** 2)
    if trace.orbits:
        yield (trace.dominant, "frequency"), -np.angle(bells @ turn)
    for mode in trace.audible:
        if mode[1] == 0 and not trace.orbits:
            yield (mode, "real part"), np.interp(wanted, times, halves(trace.modes, mode, span)[0].real)
        if not trace.is_memory(mode) and (trace.frame is None or mode[0] == mode[1]):
            yield (mode, "amplitude"), np.interp(wanted, times, np.abs(untilted(trace, mode, span)))


def _misses(points: RealArray, values: RealArray, peers: BoolArray, least: float) -> Misses:
    sizes = np.linalg.norm(values, axis=1)
    # A mode may pass through a null, so a miss is measured against the catalog's typical size too.
    scale = np.maximum(sizes, np.median(sizes[peers]))
    trusted = peers.copy()
    spare = max(1, int(limits.MOST_SUSPECTS * peers.sum()))
    spare = min(spare, int(peers.sum()) - fewest_runs(points.shape[1]) + 1)
    for _ in range(5):
        fit = stencils(points, trusted)
        expected = fit.predict(values)
        missed = np.linalg.norm(values - expected, axis=1) / scale
        errors = missed / fit.amplification
        # A bad run spoils its neighbours' predictions, so the worst of each neighbourhood stands aside.
        worst_around = trusted & (errors >= errors[fit.neighbours].max(axis=1)) & (missed > 0.5 * least)
        suspects = np.flatnonzero(worst_around)[np.argsort(-errors[worst_around])][:spare]
        if not suspects.size:
            break
        trusted[suspects], spare = False, spare - len(suspects)
    around = errors[fit.neighbours]
    normal = np.maximum(np.quantile(around, 0.8, axis=1), around[:, : 2 * points.shape[1]].mean(axis=1))
    normal = np.maximum(normal, limits.MISS_FLOOR * np.quantile(errors[trusted], 0.95, method="lower"))
    beside = points[fit.neighbours] - points[:, None]
    at_edge = ((beside.max(axis=1) <= 0) | (beside.min(axis=1) >= 0)).any(axis=1)
    allowed = (least + limits.MISS_OVER_NEIGHBOURS * normal) * fit.amplification
    allowed[at_edge] *= limits.MISS_AT_EDGE
    return Misses(expected, missed, missed / allowed, at_edge)


def _finding(trace: Trace, mode: Mode, name: str, observed: RealArray, misses: Misses, row: int) -> Finding:
    message = (
        f"The {name} of {label(mode)} is {misses.sizes[row]:.0%} off what runs with nearby parameters "
        "predict: the parameters or the scale may be wrong"
    )
    message += ", or the edge of the range may just be hard to predict." if misses.at_edge[row] else "."
    curve = Curve(_TIMES_M, observed, misses.expected[row], name)
    span = trace.extent
    # The directions of the spins, which the prediction leaves out, matter too where they are tilted.
    score = misses.scores[row] * (1.0 if trace.is_aligned else limits.MISS_WEIGHT_TILTED)
    finding = trace.finding(mode, "parameter-mismatch", span, score, message, curve)
    return replace(finding, decisive=not misses.at_edge[row])
