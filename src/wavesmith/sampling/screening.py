"""The sampler, for a likelihood that is dear: an emulator screens its draws, and it never stops learning.

Each candidate is evaluated with a probability that rises with its guessed weight, and then weighs more by the
inverse of that probability (Horvitz and Thompson 1952). So the guesses change the cost, and not the answer.
Every batch is unbiased given those before it, and the final ones are pooled.

A rare hit on a small, unexplored island can outweigh thousands of points. Its weight is truncated, and the
proposal is sent there. If the evidence then rises, the batches that lacked the island are dropped.
"""

import math
from dataclasses import replace
from typing import Protocol, Self

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.progress import announce
from wavesmith.sampling.emulator import Emulator
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import Draws, Sampler, Target, effective_size, pooled_weights

_CANDIDATES = 8  # for each point that is evaluated
_SOFTENING = 0.8  # of the guessed log weights
_UNSCREENED = 0.15  # the part of the evaluations that ignores the guesses, and so can find another peak
_LOCATED = 25  # effective points; with fewer, the emulator would learn the wrong place
_FEWEST_TO_LEARN, _MOST_TO_LEARN = 1000, 30_000
_FIRST_BATCH, _MOST_FOR_EACH = 0.6, 80  # evaluations, for each effective sample that is asked for
_HEAVIEST = 0.3  # over the root of the effective samples: the most of the weight that one point may hold
_MOST_TRUNCATION_ERROR = 0.05  # the later batches would have found an island heavier than that
_DEAREST_CHUNK = 64
_LEAST_BUDGET = 20_000


class DearTarget(Target, Protocol):
    def outline(self, points: RealArray) -> tuple[RealArray, RealArray]:
        """Cheaply: (point, feature) for the emulator, and the log of the prior's density on the cube."""

    def taught_by(self, details: RealArray, log_weights: RealArray, random: np.random.Generator) -> Self:
        """The same target, whose estimates are less noisy for what these draws have shown."""


class ScreeningSampler[Dear: DearTarget](Sampler):
    chunk, round_chunks, components = 256, 6, 8
    rough_components, rough_effective, rough_rounds = 3, 25, 10
    truncation_error = 0.0  # in ln Z: the weight that was cut from the final draws
    target: Dear

    def __init__(
        self, target: Dear, guide: Mixture, random: np.random.Generator, start: Mixture | None = None
    ) -> None:
        super().__init__(target, guide, random, start)
        self.emulator: Emulator | None = None
        self.lessons: list[
            tuple[RealArray, RealArray, RealArray]
        ] = []  # features, ln L, and whether it counted

    def adapt_afresh(self, effective: float) -> Draws:
        """To a far dearer target like the last one, in rounds no larger than `effective` samples call for."""
        self.emulator, self.lessons, self.chunk = None, [], _DEAREST_CHUNK
        self.round_chunks = 2 * int(np.clip(effective / _DEAREST_CHUNK, 2, 12))
        return self.adapt(effective / 2)

    def sample(self, count: int, effective: float) -> Draws:
        batches: list[Draws] = []
        budget, size = (
            self.evaluations + max(_MOST_FOR_EACH * effective, _LEAST_BUDGET),
            _FIRST_BATCH * effective,
        )
        heaviest = _HEAVIEST / math.sqrt(effective)
        while True:
            batches.append(self._draw(2 * int(size / (2 * self.chunk) + 1), one_per_group=False))
            batches = _since_last_discovery(batches, heaviest)
            pooled = Draws.joined(batches)
            draws = _truncated(pooled, heaviest)
            cut = (np.exp(pooled.log_weights - draws.log_weights) - 1) * draws.weights
            unexplored = cut[-len(batches[-1].points) :].sum() > 3 * heaviest
            reached = draws.effective_after_resampling(count)
            if self.evaluations > budget:
                return pooled
            if reached >= effective and not unexplored:
                self.truncation_error = min(float(cut.sum()), _MOST_TRUNCATION_ERROR)
                return draws
            announce(f"Sampling: {reached:.0f} of {effective:.0f} effective samples")
            size = len(draws.points) * np.clip(
                1.2 * effective / reached - 1.15, 0.2 if unexplored else 0.05, 1.2
            )
            if reached < 0.6 * effective or unexplored:
                self.components = int(np.clip(effective_size(draws.log_weights) / 80, 8, 24))
                self._refit([_truncated(each, 0.02) for each in batches[-3:]])

    def _refit(self, rounds: list[Draws]) -> None:
        super()._refit(rounds)
        details, latest = np.concatenate([draws.details for draws in rounds]), rounds[-1]
        self.target = self.target.taught_by(details, pooled_weights(rounds, 1.0), self.random)
        counted = latest.weights > 0.3 / len(latest.points)
        self.lessons.append((self.target.outline(latest.points)[0], latest.log_likelihoods, counted))
        features, values, counted = (
            np.concatenate(each)[-_MOST_TO_LEARN:] for each in zip(*self.lessons, strict=True)
        )
        if effective_size(latest.log_weights) > _LOCATED and len(values) > _FEWEST_TO_LEARN:
            self.emulator = Emulator.fitted(features, values, counted, self.random)

    def _chunk(self, random: np.random.Generator, one_per_group: bool) -> Draws:
        if self.emulator is None:
            return super()._chunk(random, one_per_group)
        tries = _CANDIDATES * self.chunk
        points = self.proposal.draw(random, tries, 1, 0)[:, 0]
        points = points[np.all(np.abs(points - 0.5) < 0.5, axis=1)]
        features, log_priors = self.target.outline(points)
        points, features, log_priors = (each[log_priors > -np.inf] for each in (points, features, log_priors))
        log_weights = log_priors - self.proposal.log_density(points)
        guessed = _SOFTENING * (log_weights + self.emulator(features))
        shares = np.exp(guessed - np.logaddexp.reduce(guessed))
        chances = np.minimum(self.chunk * ((1 - _UNSCREENED) * shares + _UNSCREENED / len(points)), 1)
        chosen = np.flatnonzero(random.random(len(points)) < chances)
        log_likelihoods, _, details = self.target.evaluate(
            points[chosen, None], np.ones((len(chosen), 1), bool), random
        )
        log_weights = log_weights[chosen] - np.log(chances[chosen]) + log_likelihoods[:, 0]
        kept = log_weights > -np.inf
        return Draws(
            tries, points[chosen[kept]], log_weights[kept], log_likelihoods[kept, 0], details[kept, 0]
        )


def _truncated(draws: Draws, heaviest: float) -> Draws:
    """With no weight above about that part of the whole (Ionides 2008, J. Comput. Graph. Stat. 17, 295)."""
    log_weights, log_share = draws.log_weights, math.log(max(heaviest, 10 / len(draws.points)))
    for _ in range(4):
        log_weights = np.minimum(log_weights, np.logaddexp.reduce(log_weights) + log_share)
    return replace(draws, log_weights=log_weights)


def _since_last_discovery(batches: list[Draws], heaviest: float) -> list[Draws]:
    """Without the earlier batches, if the latest shows that they lacked a part of the evidence."""
    if len(batches) == 1:
        return batches
    earlier, latest = (_truncated(each, heaviest) for each in (Draws.joined(batches[:-1]), batches[-1]))
    error = math.hypot(earlier.log_evidence_error, latest.log_evidence_error)
    return batches[-1:] if latest.log_evidence > earlier.log_evidence + 3 * error else batches
