"""Adaptive importance sampling of a target on the unit cube.

Each round refits the proposal to the last round's weights, flattened just enough to leave many points
with a say. The final draws come from a fixed proposal and are independent, so the evidence is unbiased and
its error, and the number of effective samples, are measured and not modelled. With `w = L p / q` at N draws
from the proposal q: `Z = mean(w)`, `var(ln Z) = sum(w^2) / sum(w)^2 - 1 / N`, and the effective size is
`sum(w)^2 / sum(w^2)`. The scheme is population Monte Carlo with mixtures (Cappe et al., arXiv:0710.4242).
"""

import math
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray
from wavesmith._util.parallel import thread_map
from wavesmith._util.progress import announce
from wavesmith.sampling.mixture import Mixture, fit_mixture

_ROUND_CHUNKS = 10
_COMPONENTS = 24
_POINTS_FOR_EACH = 50  # effective points for each component
_MOST_ROUNDS = 25
_PATIENCE_CHUNKS = (150, 200, 400, 800, 3000)
_SPIKE = 0.4  # over the root of the patience: a point this heavy would take too long to outweigh
_SCOUTS = 4
_TEMPERING = 0.5
_SHARP = 0.5
_ROUGH_CHUNKS = 2


class Target(Protocol):
    @property
    def dimensions(self) -> int: ...

    @property
    def slow_dimensions(self) -> int:
        """How many leading coordinates are dear to change."""

    @property
    def group_size(self) -> int:
        """How many points should have them in common."""

    @property
    def periodic_axes(self) -> list[int]: ...

    def evaluate(
        self, points: RealArray, wanted: BoolArray, random: np.random.Generator
    ) -> tuple[RealArray, RealArray | float, RealArray]:
        """For the `wanted` of (group, point): the logs of an unbiased estimate of L and of the prior's
        density on the cube, and details to carry.
        """


@dataclass(frozen=True, eq=False)
class Draws:
    """Those of `tries` independent points that have any weight. The mean weight estimates the evidence."""

    tries: int
    points: RealArray  # point, dimension
    log_weights: RealArray
    log_likelihoods: RealArray
    details: RealArray

    @classmethod
    def joined(cls, parts: list[Draws]) -> Draws:
        return cls(
            sum(part.tries for part in parts),
            *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)[1:]),
        )

    def tempered(self, exponent: float) -> RealArray:
        """Log weights for the prior times L to the `exponent`."""
        return self.log_weights + (exponent - 1) * self.log_likelihoods

    @cached_property
    def weights(self) -> RealArray:
        """They sum to 1."""
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    @property
    def log_evidence(self) -> float:
        return float(self.log_weights.max() - np.log(self.weights.max() * self.tries))

    @property
    def log_evidence_error(self) -> float:
        return float(np.sqrt(max(np.sum(self.weights**2) - 1 / self.tries, 0.0)))

    def resampled(self, count: int, random: np.random.Generator) -> IndexArray:
        """Systematic resampling, which repeats a point only where its weight is above `1 / count`."""
        picks = np.searchsorted(np.cumsum(self.weights), (np.arange(count) + random.random()) / count)
        return random.permutation(np.minimum(picks, len(self.log_weights) - 1))

    def effective_after_resampling(self, count: int) -> float:
        expected = count * self.weights
        return float(count**2 / np.sum(expected**2 + expected % 1 * (1 - expected % 1)))


def effective_size(log_weights: RealArray) -> float:
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / np.sum(weights**2))


def fit_to_weights(
    points: RealArray, log_weights: RealArray, random: np.random.Generator, most: int = _COMPONENTS
) -> Mixture:
    """A mixture for the weights raised to the largest power up to 1 that leaves enough points a say."""
    log_weights = log_weights - log_weights.max()
    wanted = min(_POINTS_FOR_EACH * most, len(points) / 3)
    power, step = 1.0, 8.0
    if effective_size(log_weights) < wanted:
        power = 2.0**-step
        for _ in range(8):
            step /= 2
            power *= 2.0 ** (step if effective_size(power * log_weights) > wanted else -step)
    weights = np.exp(power * log_weights)
    # Light points are thinned at random, and the survivors made heavier, to keep the fit quick.
    floor = weights.sum() / (2.5 * wanted)
    kept = random.random(len(weights)) * floor < weights
    return fit_mixture(points[kept], np.maximum(weights[kept], floor), random, most)


class Sampler:
    """`guide` covers every place where the target may be large; a part of all draws keeps coming from it."""

    chunk = 3072  # points with one random stream, so that the result does not depend on the cores
    round_chunks, components = _ROUND_CHUNKS, _COMPONENTS
    rough_components, rough_effective, rough_rounds = 6, 80, _MOST_ROUNDS

    def __init__(
        self, target: Target, guide: Mixture, random: np.random.Generator, start: Mixture | None = None
    ) -> None:
        self.target, self.random, self.fallback = target, random, guide
        self.proposal = start or self.fallback
        self.scouts: list[Mixture] = []
        self.evaluations = 0

    def adapt(self, most_effective: float = math.inf) -> Draws:
        """Returns the last round's points."""
        rounds: list[Draws] = []
        sizes: list[float] = []
        enough = min(2 * _POINTS_FOR_EACH * self.components, most_effective)
        while len(rounds) < _MOST_ROUNDS:
            rounds.append(self._draw(self.round_chunks, one_per_group=False))
            sizes.append(effective_size(rounds[-1].log_weights))
            announce(f"Adapting the sampler: {sizes[-1] / (self.round_chunks * self.chunk):.2%} efficient")
            self._refit(rounds[-3:])
            stalled = len(sizes) > 8 and max(sizes[-3:]) < 1.2 * max(sizes[:-3])
            if sum(sizes[-3:]) > enough or stalled:
                break
        return rounds[-1]

    def rough_log_evidence(self) -> float:
        """To about a tenth, from small rounds and a simple proposal."""
        self.components = self.rough_components
        rounds = [self._draw(_ROUGH_CHUNKS, one_per_group=False)]
        while (
            effective_size(rounds[-1].log_weights) < self.rough_effective and len(rounds) < self.rough_rounds
        ):
            self._refit(rounds[-3:])
            rounds.append(self._draw(_ROUGH_CHUNKS, one_per_group=False))
        return rounds[-1].log_evidence

    def sample(self, count: int, effective: float) -> Draws:
        """Draw until resampling `count` points leaves `effective` ones, or the budget is spent."""
        for patience in _PATIENCE_CHUNKS:
            last_attempt = patience == _PATIENCE_CHUNKS[-1]
            chunks = 2 * _ROUND_CHUNKS
            draws = self._draw(chunks, one_per_group=True)
            while (reached := draws.effective_after_resampling(count)) < effective and chunks < patience:
                if draws.weights.max() > _SPIKE / math.sqrt(patience) and not last_attempt:
                    break
                announce(f"Sampling: {reached:.0f} of {effective:.0f} effective samples")
                more = 2 * int(chunks * np.clip(effective / reached - 0.9, 0.1, 0.5))
                draws = Draws.joined([draws, self._draw(more, one_per_group=True)])
                chunks += more
            if reached >= effective or last_attempt:
                break
            # The draws show where the proposal falls short. They are then dropped, to keep the rest unbiased.
            self.components = min(self.components + _COMPONENTS // 2, 3 * _COMPONENTS)
            self._refit([draws])
            self.adapt()
        return draws

    def _refit(self, rounds: list[Draws]) -> None:
        """A peak that holds a hundredth of the weight gets no component of its own, and would then be hit
        rarely and heavily. So a second fit follows a tempered target, in which such peaks are large.
        And the heaviest points, which lie where the proposal was thinnest, each get a component at once.
        """
        points = np.concatenate([draws.points for draws in rounds])

        def fit(task: tuple[float, np.random.Generator]) -> Mixture:
            return fit_to_weights(points, pooled_weights(rounds, task[0]), task[1], self.components)

        sharp, broad = thread_map(fit, zip((1.0, _TEMPERING), self.random.spawn(2), strict=True))
        fitted = reduce(
            Mixture.wrapped, self.target.periodic_axes, Mixture.blend((_SHARP, sharp), (1 - _SHARP, broad))
        )
        heaviest = np.argpartition(rounds[-1].log_weights, -_SCOUTS)[-_SCOUTS:]
        self.scouts = [*self.scouts[-2:], broad.moved_to(rounds[-1].points[heaviest])]
        self.proposal = Mixture.blend(
            (0.86, fitted), (0.07, self.fallback), *((0.03, each) for each in self.scouts)
        )

    def _draw(self, chunks: int, one_per_group: bool) -> Draws:
        self.evaluations += chunks * self.chunk
        return Draws.joined(
            thread_map(lambda random: self._chunk(random, one_per_group), self.random.spawn(chunks))
        )

    def _chunk(self, random: np.random.Generator, one_per_group: bool) -> Draws:
        target, groups = self.target, self.chunk // self.target.group_size
        points = self.proposal.draw(random, groups, target.group_size, target.slow_dimensions)
        inside: BoolArray = np.all(np.abs(points - 0.5) < 0.5, axis=2)
        points, inside = points[inside.any(axis=1)], inside[inside.any(axis=1)]
        log_likelihoods, log_priors, details = target.evaluate(points, inside, random)
        kept = inside & (log_likelihoods > -np.inf)
        log_weights = np.full(kept.shape, -np.inf)
        log_weights[kept] = (log_likelihoods + log_priors)[kept] - self.proposal.log_density(points[kept])
        if one_per_group and target.group_size > 1:
            # They are not independent. One of them, with the weight of them all, stands for the group.
            picks = (log_weights + random.gumbel(size=kept.shape)).argmax(axis=1)
            kept &= np.arange(target.group_size) == picks[:, None]
            log_weights[:] = np.logaddexp.reduce(log_weights, axis=1, keepdims=True) - np.log(
                target.group_size
            )
        tries = groups if one_per_group else self.chunk
        return Draws(tries, points[kept], log_weights[kept], log_likelihoods[kept], details[kept])


def pooled_weights(rounds: list[Draws], exponent: float) -> RealArray:
    """Tempered log weights, of which each round's sum to its effective size."""
    each = (draws.tempered(exponent) for draws in rounds)
    return np.concatenate([own - np.logaddexp.reduce(own) + np.log(effective_size(own)) for own in each])
