"""The posterior of two black holes as the sampler sees it: each point is a waveform, summed over the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.inference.analysis.extrinsic_coordinates import ExtrinsicCoordinates
from wavesmith.inference.black_holes.coordinates import BinaryCoordinates
from wavesmith.inference.black_holes.waveforms import WHOLE, Binaries, WaveformMaker, chirp_masses, rows_of
from wavesmith.likelihood.coherent_score import CoherentScore, SkyPoints
from wavesmith.likelihood.extrinsic import ExtrinsicSum, Marginal
from wavesmith.likelihood.overlaps.relative_binning import OverlapSeries, SummaryData, pattern_of
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import effective_size, fit_to_weights

_SKY_POINTS = 2048  # drawn afresh for each batch of waveforms
_SKY_COMPONENTS = 8
# For each pick. Without a sum over the phase, few candidates happen to have the right one.
_CANDIDATES, _CANDIDATES_FOR_WHOLE, _BEFORE_TAUGHT = 8, 64, 4
_FEWEST_PICKS, _MOST_PICKS = 16, 160
_AIMED_NOISE, _SETTLING_LESSONS = 0.22, 3  # the sum of the terms' squared shares; rounds
_LOCATED = 12  # effective points; with fewer, the picks are not what holds the sampler back
_PHASE_CELLS, _EVEN_PHASES = 64, 0.3
_DETAILS = 5 + len(Marginal._fields)
_Sky = tuple[RealArray, SkyPoints]  # the quantiles, and the points
_WHOLE_SKY = Mixture.over_cube(2)
SKY, ARRIVAL, PSI, NOISE, MARGINAL = slice(2), 2, 3, 4, slice(5, None)  # the columns of the details


@dataclass(frozen=True, eq=False)
class BinaryTarget:
    coordinates: BinaryCoordinates
    maker: WaveformMaker
    summaries: Sequence[SummaryData]
    boundaries: RealArray  # the chirp masses between the summaries
    frame: NetworkFrame
    times_s: tuple[float, float]  # at the reference detector
    snr: float
    score: CoherentScore
    sky: Mixture = _WHOLE_SKY  # over the sky's quantiles
    picks: int = _FEWEST_PICKS
    lessons: int = 0
    made: list[tuple[int, int]] = field(default_factory=list)  # of each batch: asked for, and failed

    group_size = 1

    @property
    def dimensions(self) -> int:
        return self.coordinates.dimensions

    @property
    def slow_dimensions(self) -> int:
        return self.dimensions

    @property
    def periodic_axes(self) -> list[int]:
        return []

    def evaluate(
        self, cube: RealArray, wanted: BoolArray, random: np.random.Generator
    ) -> tuple[RealArray, RealArray, RealArray]:
        binaries, log_priors = self.coordinates.binaries(cube[:, 0])
        log_likelihoods, details = np.full((len(cube), 1), -np.inf), np.zeros((len(cube), 1, _DETAILS))
        stretches = np.where(log_priors > -np.inf, self.stretch_of(binaries), -1)
        sky = self._sky_points(random)
        for stretch in np.unique(stretches[stretches >= 0]):
            summary, rows = self.summaries[stretch], np.flatnonzero(stretches == stretch)
            batch, log_weights = rows_of(binaries, rows), np.zeros(len(rows))
            if not self.maker.source.orders:
                batch["phase"], log_weights = self._likely_phases(summary, batch, sky, random)
            series, made = self._series(summary, batch)
            terms, drawn = self._terms(series, rows_of(batch, made), sky, summary.orders, random)
            pick = (terms + random.gumbel(size=terms.shape)).argmax(axis=1)
            total = np.logaddexp.reduce(terms, axis=1)
            log_likelihoods[rows[made], 0] = total + log_weights[made]
            details[rows[made], 0] = drawn[np.arange(len(terms)), pick]
            details[rows[made], 0, NOISE] = np.exp(2 * (terms - np.nan_to_num(total)[:, None])).sum(axis=1)
        return log_likelihoods, log_priors[:, None], details

    def outline(self, cube: RealArray) -> tuple[RealArray, RealArray]:
        binaries, log_priors = self.coordinates.binaries(cube)
        with np.errstate(invalid="ignore"):  # outside the prior
            return self.coordinates.features(binaries), log_priors

    def taught_by(
        self, details: RealArray, log_weights: RealArray, random: np.random.Generator
    ) -> BinaryTarget:
        """The picks' score cannot see higher modes. Where those are strong, more picks are needed."""
        picks, sky = self.picks, self.sky
        if self.lessons >= _SETTLING_LESSONS and effective_size(log_weights) > _LOCATED:
            noise = details[np.argsort(log_weights)[-100:], NOISE].mean()
            picks = int(np.clip(picks * noise / _AIMED_NOISE, _FEWEST_PICKS, _MOST_PICKS))
        if len(self.frame.tensors) > 1:  # one detector hardly narrows the sky
            fitted = fit_to_weights(details[:, SKY], log_weights, random, _SKY_COMPONENTS).wrapped(1)
            sky = Mixture.blend((0.85, fitted), (0.15, _WHOLE_SKY))
        return replace(self, sky=sky, picks=picks, lessons=self.lessons + 1)

    def columns(self, cube: RealArray, details: RealArray) -> dict[str, RealArray]:
        """Physical parameters, under Bilby's names."""
        return self._columns(self.coordinates.binaries(cube)[0], details)

    def stretch_of(self, binaries: Binaries) -> RealArray:
        return np.searchsorted(self.boundaries, chirp_masses(binaries))

    def only(self, row: int) -> BinaryTarget:
        """For one detector alone."""
        light_s = float(self.frame.light_times_s[row])
        return replace(
            self,
            summaries=[each.only(row) for each in self.summaries],
            frame=self.frame.only(row),
            times_s=(self.times_s[0] - light_s, self.times_s[1] + light_s),
            sky=_WHOLE_SKY,
        )

    def _sky_points(self, random: np.random.Generator) -> _Sky:
        levels = self.sky.draw(random, _SKY_POINTS, 1, 0)[:, 0]
        levels = levels[np.all(np.abs(levels - 0.5) < 0.5, axis=1)]
        angles, weights = self._extrinsic.sky(levels), np.exp(-self.sky.log_density(levels))
        return levels, SkyPoints(
            self.frame.delays_s(*angles),
            self.frame.antenna_patterns(*angles),
            weights * len(levels) / _SKY_POINTS,
        )

    def _series(self, summary: SummaryData, binaries: Binaries) -> tuple[OverlapSeries, BoolArray]:
        """Of those that LAL can make, and which they are."""
        waves = self.maker(binaries, summary.nodes_hz)
        made: BoolArray = np.asarray(np.isfinite(waves).all(axis=(1, 2, 3)))
        self.made.append((len(made), int(np.sum(~made))))
        return summary.series(waves[made]), made

    def _terms(
        self,
        series: OverlapSeries,
        binaries: Binaries,
        sky: _Sky,
        orders: tuple[int, ...],
        random: np.random.Generator,
    ) -> tuple[RealArray, RealArray]:
        """The logs of the terms of each waveform's sum, (waveform, pick); and their details."""
        free_phase, (levels, sky_points) = orders != WHOLE, sky
        candidates = self.picks * (_CANDIDATES if self.maker.source.orders else _CANDIDATES_FOR_WHOLE)
        candidates *= _BEFORE_TAUGHT if self.sky is _WHOLE_SKY and len(self.frame.tensors) > 1 else 1
        picks = self.score.picks(
            series,
            orders.index(2 * self.maker.source.phase_sense) if len(orders) > 1 else 0,
            free_phase,
            self.frame,
            self.times_s,
            sky_points,
            (candidates, self.picks),
            random,
        )
        angles, wanted = self._extrinsic.sky(levels[picks.sky]), picks.log_weights > -np.inf
        points = np.stack([picks.arrival_s, *angles, 0 * picks.psi, picks.psi], axis=-1)
        marginal = self._sums[orders].marginal(series, points, wanted, random)
        if not free_phase:
            marginal = marginal._replace(phase=np.broadcast_to(binaries["phase"][:, None], wanted.shape))
        details = np.dstack([levels[picks.sky], picks.arrival_s, picks.psi, 0 * picks.psi, *marginal])
        log_likelihoods = self._extrinsic.within_prior(
            marginal,
            wanted,
            lambda kept: self._columns(rows_of(binaries, np.nonzero(kept)[0]), details[kept]),
        )
        return picks.log_weights + log_likelihoods, details

    def _likely_phases(
        self, summary: SummaryData, binaries: Binaries, sky: _Sky, random: np.random.Generator
    ) -> tuple[RealArray, RealArray]:
        """For a wave that does not part into orders: a phase to make it at, and the log of its weight.

        A trial wave is turned as if it were all of order 2, which a quarter turn changes only in sign.
        """
        count = len(binaries["phase"])
        trial = {**binaries, "phase": random.uniform(0, 2 * np.pi, count)}
        series, made = self._series(summary, trial)
        terms, details = self._terms(series, rows_of(trial, made), sky, (2,), random)
        turns = self.maker.source.phase_sense * Marginal(*np.moveaxis(details[..., MARGINAL], 2, 0)).phase
        cells = (np.arange(_PHASE_CELLS) + 0.5) * (np.pi / 2 / _PHASE_CELLS)
        offsets = cells - (trial["phase"][made, None] + turns)[..., None]
        heights = np.zeros((count, _PHASE_CELLS))
        weights = np.exp(terms - terms.max(axis=1, keepdims=True, initial=-1e300))
        heights[made] = (weights[..., None] * np.exp(self.snr * (np.cos(4 * offsets) - 1))).sum(axis=1)
        heights += _EVEN_PHASES * heights.mean(axis=1, keepdims=True) + 1e-30
        cell = (np.log(heights) + random.gumbel(size=heights.shape)).argmax(axis=1)
        # The guess is best near the trial, which is uniform: so is the quarter turn that is nearest to it.
        quarters = (cell + random.random(count)) / _PHASE_CELLS
        quarters += np.rint(trial["phase"] / (np.pi / 2) - quarters)
        return np.pi / 2 * (quarters % 4), np.log(heights.mean(axis=1) / heights[np.arange(count), cell])

    def _columns(self, binaries: Binaries, details: RealArray) -> dict[str, RealArray]:
        return {**binaries} | self._extrinsic.columns(
            details[:, SKY], details[:, PSI], Marginal(*details[:, MARGINAL].T)
        )

    @cached_property
    def _extrinsic(self) -> ExtrinsicCoordinates:
        return ExtrinsicCoordinates(self.frame, self.coordinates.prior)

    @cached_property
    def _sums(self) -> dict[tuple[int, ...], ExtrinsicSum]:
        distance, every = self.coordinates.prior.distance, (self.maker.orders, (2,))
        return {orders: ExtrinsicSum(pattern_of(orders), self.frame, distance, self.snr) for orders in every}
