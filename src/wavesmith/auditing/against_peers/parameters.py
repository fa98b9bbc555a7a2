"""Against the other runs: does a waveform fit the parameters that it is filed under?

Each run's loudness and frequency are predicted from its neighbours. A miss counts only where the
neighbours themselves are predicted well, so that a fringe or a sparse corner is no fault.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith.auditing.findings import Evidence, Finding, Outcome
from wavesmith.auditing.measures.prediction import fewest_runs, stencils
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.auditing.measures.views import is_untangled, untilted
from wavesmith.waveform.frames.coprecessing import halves
from wavesmith.waveform.modes import Mode, label

_TIMES_M = np.arange(-60.0, 31.0, 3.0)  # from the centre of the run's power
_LEAST = {"amplitude": 0.05, "frequency": 0.03, "real part": 0.2}
_ABOVE_NEIGHBOURS = 5.0
_MOST_SUSPECTS = 0.15  # of the peers


@dataclass(frozen=True, eq=False)
class Misses:
    """How far each run lies from its prediction in one feature, and how far it may."""

    expected: RealArray
    sizes: RealArray
    scores: RealArray
    at_edge: BoolArray


def check_parameters(survey: Survey) -> Outcome:
    points = survey.points
    if not points.shape[1]:
        return Outcome([], {})
    features = [dict(_features(trace)) for trace in survey.traces]
    candidates = []
    for mode, name in sorted({key for index, _ in survey.on_trial() for key in features[index]}):
        rows = np.flatnonzero([(mode, name) in each for each in features])
        if survey.peers[rows].sum() < fewest_runs(points.shape[1]):
            continue
        values = np.array([features[row][mode, name] for row in rows])
        misses = _misses(points[rows], values, survey.peers[rows], _LEAST[name])
        if survey.has_fringes:
            misses = replace(misses, scores=misses.scores / 2)
        for position in np.flatnonzero(survey.judged[rows]):
            trace = survey.traces[rows[position]]
            candidates.append(_finding(trace, mode, name, values[position], misses, position))
    return Outcome.of(candidates)


def _features(trace: Trace) -> Iterator[tuple[tuple[Mode, str], RealArray]]:
    span = trace.span(-90, 50)
    times = trace.times[span]
    if times[0] > -60 or times[-1] < 45 or not is_untangled(trace, trace.span(-90, 30)):
        return
    if trace.frame is None and not trace.is_aligned:
        return
    dominant = untilted(trace, trace.dominant, span)
    # Unlike a crest, this centre moves smoothly where two bursts trade places.
    wanted = _TIMES_M + (
        0.0 if trace.orbits else np.average(times, weights=np.abs(dominant) ** 4 * (times > -45))
    )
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
    spare = min(
        max(1, int(_MOST_SUSPECTS * peers.sum())), int(peers.sum()) - fewest_runs(points.shape[1]) + 1
    )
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
    normal = np.maximum(normal, 0.7 * np.quantile(errors[trusted], 0.95, method="lower"))
    beside = points[fit.neighbours] - points[:, None]
    at_edge = ((beside.max(axis=1) <= 0) | (beside.min(axis=1) >= 0)).any(axis=1)
    allowed = (least + _ABOVE_NEIGHBOURS * normal) * fit.amplification * np.where(at_edge, 1.5, 1.0)
    return Misses(expected, missed, missed / allowed, at_edge)


def _finding(trace: Trace, mode: Mode, name: str, observed: RealArray, misses: Misses, row: int) -> Finding:
    message = (
        f"The {name} of {label(mode)} is {misses.sizes[row]:.0%} off what runs with nearby parameters "
        "predict: the parameters or the scale may be wrong"
    )
    message += ", or the edge of the range may just be hard to predict." if misses.at_edge[row] else "."
    evidence = Evidence(_TIMES_M, observed, misses.expected[row], name)
    span = (trace.times[0], trace.times[-1])
    # The directions of the spins, which the prediction leaves out, matter too where they are tilted.
    score = misses.scores[row] * (1.0 if trace.is_aligned else 0.6)
    finding = trace.finding(mode, "parameter-mismatch", span, score, message, evidence)
    return replace(finding, decisive=not misses.at_edge[row])
