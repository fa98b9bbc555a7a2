"""Regression that finds for itself whether to interpolate or to smooth, and in which coordinates.

Each coefficient y over n runs is a Gaussian process with an unknown mean and variance. With K the kernel's
matrix plus a noise ratio on its diagonal, restricted to vectors that sum to zero, the evidence is
`ln Z = -(ln det K + (n - 1) ln(y K^-1 y)) / 2`, and run i left out has the residual `(K^-1 y)_i / (K^-1)_ii`
(Dubrule, Mathematical Geology 15, 687). Once a kernel is diagonalised, both cost only matrix products for
every noise ratio. The fit averages over a bank of kernels and noise ratios by their evidence.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh, helmert
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from wavesmith._util.arrays import RealArray
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.exact_fits import unit_kernel
from wavesmith.surrogate.interpolants import COORDINATES, KernelSum, RadialKernel

# The variance of the noise over that of the signal: from interpolation to a constant.
_NOISE_RATIOS = 10.0 ** np.arange(-13.0, 2.1, 0.5)
_KERNELS_KEPT = 4
_MOST_RUNS_FOR_METRIC = 200
_LEADING_COLUMNS = 10


@dataclass(frozen=True, eq=False)
class _Diagonalised:
    """A kernel matrix, restricted to the vectors that sum to zero, which removes the mean."""

    kernel: RadialKernel
    column_means: RealArray
    vectors: RealArray  # (run, eigenvector)
    inverse: RealArray  # of the eigenvalues with noise: (noise ratio, eigenvector)

    @classmethod
    def of(cls, kernel: RadialKernel, points: RealArray) -> _Diagonalised:
        matrix, contrasts = kernel(points, points), helmert(len(points))
        centred = contrasts @ matrix @ contrasts.T
        try:
            values, vectors = np.linalg.eigh(centred)
        except np.linalg.LinAlgError:  # divide and conquer can stall on a kernel that is nearly the identity
            values, vectors = eigh(centred, driver="ev")
        inverse = 1 / (np.maximum(values, 0) + _NOISE_RATIOS[:, None])
        return cls(kernel, matrix.mean(axis=0), contrasts.T @ vectors, inverse)

    def log_evidence(self, values: RealArray) -> RealArray:
        """For each noise ratio and column, with the signal's variance marginalised."""
        misfit = self.inverse @ (self.vectors.T @ values) ** 2 + 1e-300
        return 0.5 * (np.log(self.inverse).sum(axis=1)[:, None] - (len(values) - 1) * np.log(misfit))


@dataclass(frozen=True, eq=False)
class Regression:
    interpolant: KernelSum
    residuals: RealArray  # (run, column), of each run when it is left out
    # Each column's likeliest process:
    kernels: list[RadialKernel]
    noise_ratios: RealArray
    variances: RealArray

    def columns(self, kept: RealArray) -> KernelSum:
        weights = np.ascontiguousarray(self.interpolant.weights[..., kept])
        return replace(self.interpolant, weights=weights, offset=self.interpolant.offset[kept])


@dataclass(frozen=True, eq=False)
class KernelBank:
    points: RealArray
    entries: list[_Diagonalised]

    @classmethod
    def suited_to(cls, space: ParameterSpace, points: RealArray, examples: Iterable[RealArray]) -> KernelBank:
        """`examples` are columns like those to be fitted; with several parameters they shape the metric."""
        if len(space.names) == 1:
            bases = [unit_kernel(space, "gaussian", (name,)) for name in _coordinates_for(space, 0)]
            gaussian, matern = 2.0 ** np.arange(-3.0, 4.6, 0.5), 4.0 ** np.arange(-2.0, 2.0)
        else:
            bases = [unit_kernel(space, "gaussian")]
            bases += [_fitted_metric(space, points, values[:, :_LEADING_COLUMNS]) for values in examples]
            gaussian, matern = 2.0 ** np.array([-2, -1, -0.5, 0, 0.5, 1, 2]), np.array([0.125, 0.5])
        if len(points) > _MOST_RUNS_FOR_METRIC:
            gaussian = gaussian[np.log2(gaussian) % 1 == 0]
        kernels = [
            replace(base, shape=shape, metric=base.metric * scale)
            for base in bases
            for shape, scales in (("gaussian", gaussian), ("matern", matern))
            for scale in scales
        ]
        return cls(points, [_Diagonalised.of(kernel, points) for kernel in kernels])

    def log_evidence(self, values: RealArray) -> float:
        evidence = np.array([entry.log_evidence(values[:, :_LEADING_COLUMNS]) for entry in self.entries])
        return float(evidence.max(axis=(0, 1)).sum())

    def regress(self, values: RealArray) -> Regression:
        evidence = np.array([entry.log_evidence(values) for entry in self.entries])
        kept = _most_useful(logsumexp(evidence, axis=1))
        entries, evidence = [self.entries[index] for index in kept], evidence[kept]
        probabilities = softmax(evidence, axis=(0, 1))

        weights, residuals, offset = [], np.zeros_like(values), values.mean(axis=0)
        variances = np.empty_like(evidence)
        for entry, probability, variance in zip(entries, probabilities, variances, strict=True):
            projected = entry.vectors.T @ values
            inverse = entry.inverse.T @ probability
            weights.append(entry.vectors @ (inverse * projected))
            offset = offset - entry.column_means @ weights[-1]
            residuals += probability.sum(axis=0) * weights[-1] / (entry.vectors**2 @ inverse + 1e-300)
            variance[:] = entry.inverse @ projected**2 / (len(values) - 1)

        columns = np.arange(values.shape[1])
        best, noise = np.divmod(evidence.reshape(-1, len(columns)).argmax(axis=0), len(_NOISE_RATIOS))
        return Regression(
            KernelSum(tuple(entry.kernel for entry in entries), self.points, np.array(weights), offset),
            residuals,
            kernels=[entries[index].kernel for index in best],
            noise_ratios=_NOISE_RATIOS[noise],
            variances=variances[best, noise, columns],
        )


def _coordinates_for(space: ParameterSpace, axis: int) -> tuple[str, ...]:
    """Over a narrow or signed range, the other coordinates are alike or undefined."""
    wide = not space.periodic[axis] and 0 < 1.3 * space.lower[axis] < space.upper[axis]
    return COORDINATES if wide else COORDINATES[:1]


def _most_useful(log_evidence: RealArray) -> list[int]:
    """A few kernels (rows) that between them explain every column, so that the model is quick."""
    kept: list[int] = []
    explained = np.full(log_evidence.shape[1], -np.inf)
    while len(kept) < _KERNELS_KEPT:
        totals = np.logaddexp(explained, log_evidence).sum(axis=1)
        totals[kept] = -np.inf
        kept.append(int(totals.argmax()))
        explained = np.logaddexp(explained, log_evidence[kept[-1]])
    return kept


def _fitted_metric(space: ParameterSpace, points: RealArray, values: RealArray) -> RadialKernel:
    """The Gaussian kernel of highest evidence. Its metric is a full matrix, since fringes run slantwise."""
    sample = np.random.default_rng(0).permutation(len(points))[:_MOST_RUNS_FOR_METRIC]
    points, values = points[sample], values[sample]

    def best_scaled(kernel: RadialKernel) -> tuple[float, RadialKernel]:
        trials = [replace(kernel, metric=kernel.metric * scale) for scale in (0.5, 1.5, 4.0)]
        scores = [_Diagonalised.of(trial, points).log_evidence(values).max(axis=0).sum() for trial in trials]
        return max(scores), trials[int(np.argmax(scores))]

    best = best_scaled(unit_kernel(space, "gaussian"))
    for axis in range(len(space.names)):
        for name in _coordinates_for(space, axis)[1:]:
            names = (*best[1].coordinates[:axis], name, *best[1].coordinates[axis + 1 :])
            best = max(best, best_scaled(unit_kernel(space, "gaussian", names)), key=lambda pair: pair[0])

    start = best[1]
    placed = start.placed(points)
    identity = np.eye(placed.shape[1])

    def cost_and_gradient(flat: RealArray) -> tuple[float, RealArray]:
        stretch = flat.reshape(identity.shape)
        kernel = replace(start, metric=start.metric @ stretch)
        entry = _Diagonalised.of(kernel, points)
        evidence = entry.log_evidence(values)
        inverse, projected = entry.inverse[evidence.argmax(axis=0)].T, entry.vectors.T @ values
        solved = inverse * projected / np.sqrt((inverse * projected**2).sum(axis=0) + 1e-300)
        by_matrix = (len(points) - 1) * solved @ solved.T - np.diag(inverse.sum(axis=1))
        pull = entry.vectors @ by_matrix @ entry.vectors.T * kernel(points, points)
        gradient = placed.T @ (np.diag(pull.sum(axis=1)) - pull) @ placed @ stretch
        # A weak pull towards the start keeps a few runs from claiming that a direction does not matter.
        offset = stretch - identity
        return (offset**2).sum() - evidence.max(axis=0).sum(), (gradient + 2 * offset).ravel()

    found = minimize(cost_and_gradient, identity.ravel(), jac=True, method="L-BFGS-B", options={"maxfun": 20})
    return replace(start, metric=start.metric @ found.x.reshape(identity.shape))
