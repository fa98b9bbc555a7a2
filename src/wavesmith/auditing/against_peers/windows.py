"""Measuring distortions of complex series in a short window, against runs that they had no part in.

Bursts move and interfere, and a tilt mixes modes, so amplitude and phase change abruptly from run to run. The
complex series does not: within a window it is a sum of a few shapes that the other runs `d_j` have too. So
its covariance is `C = K(t - t') sum_j w_j d_j d_j* + noise`. Like runs weigh most, and `K` allows drift.

A distortion multiplies a run `d` by `1 + s T(t)`. With `u = T e`, where `e` is what the others expect of `d`,
generalised least squares gives its size, `s = Re(u* C^-1 d) / u* C^-1 u`. It scores high only if it explains
most of what is odd about the run there, and the run's neighbours in parameter space show nothing like it.
"""

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith._util.robust import spread
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.against_peers.basis import plainest
from wavesmith.auditing.against_peers.distortions import Profile, least_size, profiles_on
from wavesmith.auditing.measures.neighbourhood import Neighbourhood
from wavesmith.auditing.thresholds import Tolerance
from wavesmith.waveform.resampling import ramp

WIDTH_M, _STEP_M = 56, 2
TIMES_M = np.arange(1.0, WIDTH_M, _STEP_M)  # from the start of a window
_JUMP_M = 3.0
PROFILES = profiles_on(TIMES_M, _STEP_M) + [
    Profile(ramp((TIMES_M - start) / _JUMP_M), start, start + _JUMP_M, True)
    for start in range(13, 42, _STEP_M)
]

_MOST_PEERS = 300
_DRIFT_M = 22.0


def scored(
    parts: ComplexArray, noise: RealArray, around: Neighbourhood, tolerance: Tolerance
) -> tuple[RealArray, RealArray]:
    """Sizes and scores: a row for each run; a column for each profile in amplitude, and then in phase.

    `parts` has the axes part, run and whole M. It holds series, over their peak, that a fault distorts alike.
    """
    peers = around.peers
    stays, widths = np.tile([[each.stays, each.end - each.start] for each in PROFILES], (2, 1)).T
    broad = widths > np.where(stays, _JUMP_M, limits.BROAD_M)
    least = np.array([least_size(each, in_phase) for in_phase in (False, True) for each in PROFILES])
    least[widths == _JUMP_M] = least.min()
    least[broad] *= tolerance.broad
    # Among few runs, each has slow shapes that no other shows.
    above_rest = tolerance.above_rest * (1 + broad * limits.BROAD_AMONG_FEW / peers.sum())

    def against(trusted: BoolArray, scattered: BoolArray) -> tuple[RealArray, RealArray]:
        fits = [fit for part in parts if (fit := _of_part(part, noise, trusted, tolerance, above_rest))]
        if not fits:
            return np.zeros((len(peers), len(least))), np.zeros((len(peers), len(least)))
        variances = 1 / np.sum([1 / variance for _, variance in fits], axis=0)
        sizes = variances * np.sum([size / variance for size, variance in fits], axis=0)
        variances += least**2 + (tolerance.nonlinear * np.where(stays, 2 - broad, 0.4) * sizes**2) ** 2
        if tolerance.above_neighbours:
            shared = around.shared(np.abs(sizes) * ~scattered[:, None])
            variances += (tolerance.above_neighbours * shared) ** 2
        return sizes, np.abs(sizes) / np.sqrt(variances) / tolerance.margin

    odd = np.zeros_like(peers)
    if tolerance.seeks_shared_faults and peers.sum() >= limits.FEWEST_FOR_SHARED_FAULTS:
        # Runs that share a fault would teach it to one another. Unlike physics, they lie scattered.
        core = _plainest(parts[0], peers)
        odd = peers & (against(core, ~core)[1][:, ~broad].max(axis=1) > limits.SUSPECT_SCORE)
        odd &= around.scatters(odd)
    trusted = peers & ~odd
    sizes, scores = against(trusted, odd)
    doubts = scores.max(axis=1)
    most = max(limits.SUSPECT_SCORE, np.quantile(doubts[peers], limits.LEAST_CLEARED, method="higher"))
    cleared = trusted & (doubts <= most)
    # Among very many, a run with a fault is too unlike the rest to teach them much.
    settled = cleared.sum() == trusted.sum() or peers.sum() > _MOST_PEERS / 2
    return (sizes, scores) if settled else against(cleared, odd)


def _plainest(series: ComplexArray, peers: BoolArray) -> BoolArray:
    return plainest(np.log(np.hypot(np.abs(series[:, ::_STEP_M]), limits.WINDOW_FLOOR)), peers, limits.CORE)


def _of_part(
    whole: ComplexArray, noise: RealArray, trusted: BoolArray, tolerance: Tolerance, above_rest: RealArray
) -> tuple[RealArray, RealArray] | None:
    """Each profile's size, and the square of the size that would pass. None where too few runs are heard."""
    series = (whole[:, :-2:_STEP_M] + 2 * whole[:, 1:-1:_STEP_M] + whole[:, 2::_STEP_M]) / 4
    typical = np.sqrt(np.mean(np.abs(series[trusted]) ** 2, axis=0))
    heard = trusted & (np.linalg.norm(series, axis=1) >= 6 * tolerance.inexact)
    if typical.max() < 0.1 * limits.WINDOW_FLOOR or heard.sum() < limits.FEWEST_SHAPE_PEERS - 1:
        return None
    # Flattening by the typical envelope keeps the loud part of a window from deciding alone.
    level = np.hypot(typical, limits.WINDOW_FLOOR)
    noise = np.maximum(2 * noise[:, None], tolerance.inexact * (typical + 0.1))
    sizes, rest, errors = _distortions(series / level, noise / level, heard, tolerance.drift)
    calibration = spread((sizes / errors)[heard])
    deviations = limits.WINDOW_DEVIATIONS + limits.WINDOW_DEVIATIONS_AMONG_FEW / heard.sum()
    errors *= deviations * np.maximum(calibration, limits.LEAST_CALIBRATION * np.median(calibration))
    return sizes, errors**2 + (above_rest * rest) ** 2 + 1e-12


def _distortions(
    series: ComplexArray, noise: RealArray, trusted: BoolArray, drift: float
) -> tuple[RealArray, ...]:
    """Each profile's size; a size as odd as all that it leaves unexplained; and its error."""
    norms, length = np.linalg.norm(series, axis=1, keepdims=True) + 1e-30, series.shape[1]
    runs, teachers = series / norms, np.flatnonzero(trusted)[:: 1 + (trusted.sum() - 1) // _MOST_PEERS]
    unlike = np.maximum(1 - np.abs(runs @ runs[teachers].conj().T) ** 2, 0)
    weights = (teachers != np.arange(len(runs))[:, None]) / (unlike + 0.01)
    weights /= weights.sum(axis=1, keepdims=True)
    products = (runs[teachers, :, None] * runs[teachers, None].conj()).reshape(len(teachers), -1)
    covariance = (weights @ products.view(float)).view(complex).reshape(-1, length, length)
    slow = np.exp(-0.5 * (np.subtract.outer(TIMES_M, TIMES_M) / _DRIFT_M) ** 2)
    covariance *= 1 + drift * np.vecdot(weights, unlike)[:, None, None] * slow
    white = (noise / norms) ** 2 + limits.WINDOW_ERROR**2 / length
    covariance[:, range(length), range(length)] += white
    inverse = np.linalg.inv(covariance)

    whitened = (inverse @ runs[..., None])[..., 0]
    expected, curves = runs - white * whitened, np.array([each.values for each in PROFILES])
    metric = (expected.conj()[:, :, None] * inverse * expected[:, None]).real.reshape(len(runs), -1)
    precision = np.tile(metric @ (curves[:, :, None] * curves[:, None]).reshape(len(curves), -1).T, 2)
    precision = np.maximum(precision, 1e-12)
    overlaps = (expected.conj() * whitened) @ curves.T
    sizes = np.hstack([overlaps.real, overlaps.imag]) / precision
    unexplained = np.maximum(np.vecdot(runs, whitened).real[:, None] - sizes**2 * precision, 0)
    return sizes, np.sqrt(unexplained / precision), np.sqrt((unexplained + 1) / precision)
