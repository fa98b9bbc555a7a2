"""Mixtures of Student-t distributions: the sampler's proposals.

In d dimensions a component's density goes as `(1 + r^2 / nu)^(-(nu + d) / 2)`. The degrees of freedom nu are
the fewest, from 6 on, that make the exponent a power of two. Densities and the fit, by expectation
maximisation (Peel and McLachlan 2000), then need only matrix products and squarings.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import RealArray

_FEWEST_DEGREES = 6
_EM_STEPS = 8
_POINTS_PER_COMPONENT = 40


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: RealArray
    means: RealArray  # component, dimension
    factors: RealArray  # lower Cholesky factors of the scale matrices

    @classmethod
    def over_cube(cls, dimensions: int) -> Mixture:
        return cls(np.ones(1), np.full((1, dimensions), 0.5), 0.3 * np.eye(dimensions)[None])

    @classmethod
    def blend(cls, *parts: tuple[float, Mixture]) -> Mixture:
        weights = np.concatenate([weight * part.weights for weight, part in parts])
        means, factors = (
            np.concatenate([getattr(part, name) for _, part in parts]) for name in ("means", "factors")
        )
        return cls(weights / weights.sum(), means, factors)

    @property
    def degrees(self) -> int:
        return 2 * 2**self._squarings - self.means.shape[1]

    @property
    def _squarings(self) -> int:
        return max(math.ceil(math.log2((self.means.shape[1] + _FEWEST_DEGREES) / 2)), 3)

    def moved_to(self, points: RealArray) -> Mixture:
        """One component at each of `points`, shaped like the nearest of ours."""
        nearest = self._closeness(_monomials(points)).argmax(axis=0)
        return Mixture(np.full(len(points), 1 / len(points)), points, self.factors[nearest])

    def wrapped(self, axis: int) -> Mixture:
        """With faint copies of the components near an end of a periodic `axis`, beyond its other end."""
        widths, offsets = np.linalg.norm(self.factors[:, axis], axis=1), self.means[:, axis] - 0.5
        near = (0.5 - np.abs(offsets) < 3 * widths) & (widths < 0.15)
        means = self.means[near]
        means[:, axis] -= np.sign(offsets[near])
        return Mixture.blend((1.0, self), (0.25, Mixture(self.weights[near], means, self.factors[near])))

    def draw(self, random: np.random.Generator, groups: int, size: int, slow: int) -> RealArray:
        """Shape (group, point, dimension). A group's points have the first `slow` coordinates in common.

        Each point alone follows the mixture, because the factors are lower triangular.
        """
        dimensions = self.means.shape[1]
        component = np.minimum(
            np.searchsorted(np.cumsum(self.weights), random.random(groups)), len(self.weights) - 1
        )
        deviates = random.standard_normal((groups, size, dimensions))
        deviates[:, 1:, :slow] = deviates[:, :1, :slow]
        deviates *= np.sqrt(self.degrees / random.chisquare(self.degrees, groups))[:, None, None]
        return self.means[component, None] + deviates @ self.factors[component].mT

    def log_density(self, points: RealArray) -> RealArray:
        return np.log(self._heights @ self._raised(self._closeness(_monomials(points))) + 1e-300)

    def _raised(self, closeness: RealArray) -> RealArray:
        """In place, to the density's exponent."""
        for _ in range(self._squarings):
            np.square(closeness, out=closeness)
        return closeness

    def _closeness(self, monomials: RealArray) -> RealArray:
        """`1 / (1 + squared distance / degrees)`: component, point."""
        forms = self._forms @ monomials
        return np.reciprocal(forms, out=forms)

    @cached_property
    def _forms(self) -> RealArray:
        inverse = np.linalg.inv(self.factors)
        affine = np.concatenate([-inverse @ self.means[..., None], inverse], axis=2)
        matrices = affine.mT @ affine / self.degrees
        matrices[:, 0, 0] += 1
        rows, columns = np.triu_indices(matrices.shape[1])
        return matrices[:, rows, columns] * np.where(rows == columns, 1, 2)

    @cached_property
    def _heights(self) -> RealArray:
        dimensions = self.means.shape[1]
        half, exponent = self.degrees / 2, 2**self._squarings
        constant = math.exp(math.lgamma(exponent) - math.lgamma(half)) / (2 * math.pi * half) ** (
            dimensions / 2
        )
        return constant * self.weights / np.diagonal(self.factors, axis1=1, axis2=2).prod(axis=1)


def fit_mixture(points: RealArray, weights: RealArray, random: np.random.Generator, most: int) -> Mixture:
    """Expectation maximisation, from components scattered over the points."""
    weights = weights / weights.sum()
    effective = 1 / np.sum(weights**2)
    weights = weights * effective
    dimensions = points.shape[1]
    count = int(np.clip(effective / _POINTS_PER_COMPONENT, 1, most))
    overall = np.cov(points.T, aweights=weights, ddof=0) + 1e-10 * np.eye(dimensions)
    seeds = _spread_seeds(points, weights, np.sqrt(np.diag(overall)), count, random)
    mixture = Mixture(
        np.full(count, 1 / count), seeds, np.tile(0.5 * np.linalg.cholesky(overall), (count, 1, 1))
    )

    monomials, (rows, columns) = _monomials(points), np.triu_indices(dimensions + 1)
    for _ in range(_EM_STEPS):
        closeness = mixture._closeness(monomials)
        owned = mixture._raised(closeness.copy())
        owned *= mixture._heights[:, None]
        owned *= weights / (owned.sum(axis=0) + 1e-300)
        sizes = owned.sum(axis=1)
        owned *= closeness
        moments = np.empty((len(sizes), dimensions + 1, dimensions + 1))
        moments[:, rows, columns] = moments[:, columns, rows] = owned @ monomials.T
        alive = (sizes > 2) | (sizes == sizes.max())
        moments, sizes = moments[alive] / moments[alive, :1, :1], sizes[alive, None, None]
        means = moments[:, 0, 1:]
        scatter = moments[:, 1:, 1:] - means[:, :, None] * means[:, None]
        # Few points understate the scatter, so a small component leans on the typical one.
        typical = np.median(np.diagonal(scatter, axis1=1, axis2=2), axis=0) * np.eye(dimensions)
        scatter = scatter * (1 + dimensions / (sizes + dimensions)) + typical / sizes**1.5 + 1e-8 * overall
        mixture = Mixture(sizes.ravel() / sizes.sum(), means, np.linalg.cholesky(scatter))
    return mixture


def _spread_seeds(
    points: RealArray, weights: RealArray, scales: RealArray, count: int, random: np.random.Generator
) -> RealArray:
    """As in k-means++: a point far from all seeds is likelier to be the next, so small peaks get one."""
    scaled, gaps, picks = points / scales, np.full(len(points), 1e6), []
    for level in random.random(count):
        odds = np.cumsum(weights * gaps)
        picks.append(min(int(np.searchsorted(odds, level * odds[-1])), len(points) - 1))
        offsets = scaled - scaled[picks[-1]]
        gaps = np.minimum(gaps, np.einsum("ij,ij->i", offsets, offsets))
    return points[picks]


def _monomials(points: RealArray) -> RealArray:
    """Rows 1, x_i and x_i x_j, in the order of `np.triu_indices`."""
    factors = np.vstack([np.ones(len(points)), points.T])
    monomials, row = np.empty((len(factors) * (len(factors) + 1) // 2, len(points))), 0
    for index, factor in enumerate(factors):
        np.multiply(factor, factors[index:], out=monomials[row : row + len(factors) - index])
        row += len(factors) - index
    return monomials
