"""Measuring local distortions of a curve against a basis that the curve had no part in.

The peers' curves give a covariance `C`: their own scatter, plus bumps of five widths for what that
misses, whose variances are fitted place by place. The size of a distortion `t` in a curve `d` is then
`t' C^-1 d / t' C^-1 t`, which ignores whatever healthy curves do. Each peer is taken out of `C` for
its own turn, by Sherman and Morrison's formula.

Runs that share a fault would teach it to the basis. So the basis starts from a core of plain curves,
and admits the others round by round, as long as they show no clear distortion.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import block_diag
from scipy.ndimage import gaussian_filter1d

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.robust import spread
from wavesmith.auditing import thresholds as limits

_FIRST_GUESS = 0.01  # of a bump's standard deviation
_ROUNDS, _ADMITTING_ROUNDS = 7, (2, 4)
_ENOUGH_FOR_QUARTILES = 500


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each array is (curve, profile), in the curves' unit: ln |h|, or radians."""

    sizes: RealArray
    errors: RealArray  # one standard deviation of a healthy curve's size


@dataclass(frozen=True, eq=False)
class _Fit:
    inverse: RealArray  # of the covariance of all peers
    whitened: RealArray  # each curve times that inverse
    weights: RealArray  # each curve's share in the covariance
    misfits: RealArray  # squared Mahalanobis distances, each curve left out

    def project(self, shapes: RealArray) -> tuple[RealArray, RealArray]:
        """The best-fitting size of each shape in each curve, and its inverse variance."""
        left_out = (1 + self.weights * self.misfits)[:, None]
        overlap = self.whitened @ shapes.T
        precision = np.vecdot(shapes @ self.inverse, shapes) + self.weights[:, None] * left_out * overlap**2
        return overlap * left_out / precision, precision


def measure(
    curves: RealArray, peers: BoolArray, profiles: RealArray, free: RealArray, core: float
) -> Estimates:
    """The rows of `profiles` are the distortions; any sum of the rows of `free` is harmless.

    `core` is the fraction of the peers that the basis starts from, and never falls below.
    """
    bumps, pooling = _bumps(curves.shape[1])
    white = limits.CURVE_ERROR + limits.CURVE_ERROR_AMONG_FEW / peers.sum()
    fixed = free.T @ free + white**2 * np.eye(curves.shape[1])
    trusted, variances = plainest(curves, peers, core), np.full(len(bumps), _FIRST_GUESS**2)
    weights = trusted / trusted.sum()
    for round_number in range(_ROUNDS):
        fit = _fit(curves, weights, (bumps.T * variances) @ bumps + fixed)
        sizes, precision = fit.project(bumps)
        variances = variances * np.clip(pooling @ spread((sizes * np.sqrt(precision))[trusted]) ** 2, 0.1, 10)
        typical = max(float(np.median(fit.misfits[peers])), 1.0)
        if core < 1 and round_number in _ADMITTING_ROUNDS:
            found = _distortions(fit, profiles, trusted, typical)
            clear = np.hypot(limits.CLEAR_DEVIATIONS * found.errors, limits.CLEAR_SIZE)
            doubts = (np.abs(found.sizes) / clear).max(axis=1)
            trusted = peers & (doubts <= max(1.0, np.quantile(doubts[peers], core)))
        weights = trusted / trusted.sum() * np.minimum(1.0, 2 * typical / np.maximum(fit.misfits, 1e-9))
    return _distortions(fit, profiles, trusted, typical)


def plainest(curves: RealArray, peers: BoolArray, fraction: float) -> BoolArray:
    """The peers whose curvature is closest to the median's. No basis enters, so no fault can hide here."""
    curvatures = gaussian_filter1d(curves, 1.5, order=2, mode="nearest")
    offsets = curvatures - np.median(curvatures[peers], axis=0)
    distances = np.abs(offsets / (spread(offsets[peers]) + 1e-4)).max(axis=1)
    return peers & (distances <= np.quantile(distances[peers], fraction, method="higher"))


def _distortions(fit: _Fit, profiles: RealArray, peers: BoolArray, typical_misfit: float) -> Estimates:
    sizes, precision = fit.project(profiles)
    # A curve that is unusual in other ways too gets wider errors.
    unexplained = np.maximum(fit.misfits[:, None] - sizes**2 * precision, typical_misfit)
    errors = np.sqrt((unexplained + limits.PRIOR_MISFIT) / (typical_misfit + limits.PRIOR_MISFIT) / precision)
    sample = np.flatnonzero(peers)[:: 1 + peers.sum() // _ENOUGH_FOR_QUARTILES]
    sizes = sizes - np.median(sizes[sample], axis=0)
    calibration = spread(sizes[sample] / errors[sample])
    least = max(limits.LEAST_CALIBRATION * float(np.median(calibration)), 1e-6)
    return Estimates(sizes, errors * np.maximum(calibration, least))


def _fit(curves: RealArray, weights: RealArray, prior: RealArray) -> _Fit:
    fraction = weights / weights.sum()
    centred = (curves - fraction @ curves) / (1 - fraction)[:, None]
    inverse = np.linalg.inv((centred.T * weights) @ centred + prior)
    whitened = centred @ inverse
    distances = np.vecdot(whitened, centred)
    return _Fit(inverse, whitened, weights, distances / np.maximum(1 - weights * distances, 1e-9))


@cache
def _bumps(points: int) -> tuple[RealArray, RealArray]:
    """Gaussians along a curve, and the matrix that averages over neighbours of one width."""
    rows, pools = [], []
    for width in (0.3, 1.2, 2.4, 4.8, 10.0):
        centres = np.arange(0, points, max(width, 1))
        rows.append(np.exp(-0.5 * ((np.arange(points) - centres[:, None]) / width) ** 2))
        pool = np.exp(-0.5 * (np.subtract.outer(centres, centres) / (2 * max(width, 2))) ** 2)
        pools.append(pool / pool.sum(axis=1, keepdims=True))
    return np.vstack(rows), block_diag(*pools)
