"""One analysis with an approximant: adapt under a quick one, choose the nodes, check them, sample."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.coherence import AUDIBLE
from wavesmith.inference.analysis.engine import Posterior, final_draws, overlap_errors
from wavesmith.inference.black_holes.bank import BankScan
from wavesmith.inference.black_holes.region import BankRegion
from wavesmith.inference.black_holes.target import ARRIVAL, BinaryTarget
from wavesmith.inference.black_holes.waveforms import Binaries, WaveformMaker, chirp_masses, rows_of
from wavesmith.inference.priors import Prior
from wavesmith.inference.verdict import judge
from wavesmith.likelihood.coherent_score import CoherentScore
from wavesmith.likelihood.overlaps.exact import detector_strain
from wavesmith.likelihood.overlaps.relative_binning import SummaryData
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import Draws, effective_size
from wavesmith.sampling.screening import ScreeningSampler
from wavesmith.sources.approximant import Approximant

# The SNR of what the nodes miss, which is the scatter that they put on ln L.
_ROUGH_ERROR, _FINE_ERROR, _FINE_ERROR_OF_WHOLE = 0.3, 0.006, 0.002
_SETTLED_ERROR, _MOST_ERROR = 0.05, 0.2  # in ln L, at the worst of the samples checked
_EXAMPLES, _QUICK_EXAMPLES = 32, 128  # a few waveforms in a hundred have a kink, which the nodes must see
_ROWS_EACH = 2.4  # for an effective sample: more rows lose less in resampling, and cost less than waveforms
_MOST_REGIONS, _MOST_REFINEMENTS = 4, 3
_FINAL_SLACK = 3.0  # in ln B, so that the scatter between two estimates of it does not ask for more cells
_SETTLED_PILOT = 150  # effective points
_PILOT_SHORTFALL, _CLEARLY_LEFT = 4.0, 7.5  # by which its ln B may be low; and sigma in its residual
_PRIOR_PROBES = 600
_LONGEST_STEPS_S = 0.006  # two steps of a series in time


@dataclass(frozen=True, eq=False)
class BinaryPosterior:
    posterior: Posterior
    waveforms: int
    failed: int
    failed_share: float  # of the prior


@dataclass(frozen=True, eq=False)
class BinaryAnalysis:
    source: Approximant
    network: Network
    prior: Prior
    scan: BankScan
    workers: Executor | None
    random: np.random.Generator

    def run(self, effective_samples: int, each_alone: bool = True) -> BinaryPosterior:
        region = BankRegion.first(self.scan, self.prior)
        for regions_left in reversed(range(_MOST_REGIONS)):
            rough = self._rough_target(region)
            sampler = ScreeningSampler(rough, region.guide(), self.random)
            pilot = sampler.adapt()
            if each_alone and (unfitted := self._if_unfitted(rough, sampler, pilot, effective_samples)):
                return unfitted
            if not ((wider := _wider(region, rough, pilot)) and regions_left):
                target, errors = self._refined(sampler.target, region, pilot)
                sampler.target = target
                if not self.source.quick_orders:
                    wider = _wider(region, target, sampler.adapt_afresh(effective_samples))
                if not (wider and regions_left):
                    break
            region = wider

        draws = final_draws(sampler, effective_samples, _ROWS_EACH)
        # The posterior may lie elsewhere than its guide's, or than a pilot that had not settled.
        if not self.source.quick_orders or effective_size(pilot.log_weights) < _EXAMPLES:
            if np.abs(errors := self._errors(target, draws)).max() > _MOST_ERROR / 2:
                sampler.target = target = self._refined(sampler.target, region, draws)[0]
                errors = self._errors(target, draws := final_draws(sampler, effective_samples, _ROWS_EACH))
            wider = wider or _wider(region, target, draws, _FINAL_SLACK)
        posterior = Posterior.of(
            draws, target.columns, self.network, errors, effective_samples, self.random, _ROWS_EACH
        )
        asked, failed = np.sum(target.made, axis=0).tolist()
        failed_share = self._failed_share(target) if failed else 0.0
        log_bayes_factor = draws.log_evidence - math.log1p(-failed_share)
        alone = np.full(len(self.network.detectors), log_bayes_factor if each_alone else 0.0)
        if each_alone and len(alone) > 1:
            announce("Weighing each detector alone")
            alone = self._alone(rough, sampler)
            # They come from the quick approximant, so they are set against its own ln B of the network.
            alone += (
                (log_bayes_factor - pilot.log_evidence)
                * np.clip(alone / max(pilot.log_evidence, 1.0), 0, 1)
                * (not self.source.quick_orders)
            )
        posterior = replace(
            posterior,
            log_bayes_factor=log_bayes_factor,
            log_bayes_factor_error=math.hypot(posterior.log_bayes_factor_error, sampler.truncation_error),
            converged=posterior.converged and not wider and posterior.table_error <= _MOST_ERROR,
            evaluations=sampler.evaluations,
            log_bayes_factors_alone=alone,
            scan_peaks=self.scan.peaks,
        )
        return BinaryPosterior(posterior, asked, failed, failed_share)

    def _if_unfitted(
        self, rough: BinaryTarget, sampler: ScreeningSampler, pilot: Draws, samples: int
    ) -> BinaryPosterior | None:
        """The pilot as it stands, where it has stalled on what is clearly no binary. Such a posterior is a
        scatter of islands: it would take an hour to sample, and the verdict says that it means little.
        """
        if not self.source.quick_orders or effective_size(pilot.log_weights) > _SETTLED_PILOT:
            return None
        posterior = Posterior.of(
            pilot, rough.columns, self.network, self._errors(rough, pilot), samples, self.random
        )
        alone = (
            self._alone(rough, sampler) if len(self.network.detectors) > 1 else np.array([pilot.log_evidence])
        )
        fit = detector_strain(self.source, self.network, posterior.best_fit)
        judged = judge(self.network, fit, pilot.log_evidence + _PILOT_SHORTFALL, alone)
        if judged["verdict"] != "glitch" and not (
            judged["residual"] and judged["residual"]["sigma"] > _CLEARLY_LEFT
        ):
            return None
        posterior = replace(
            posterior,
            converged=False,
            evaluations=sampler.evaluations,
            log_bayes_factors_alone=alone,
            scan_peaks=self.scan.peaks,
        )
        asked, failed = np.sum(rough.made, axis=0).tolist()
        return BinaryPosterior(posterior, asked, failed, 0.0)

    @cached_property
    def _snr(self) -> float:
        return max(math.sqrt(2.2 * float(self.scan.bound.max())), 6.0)

    def _rough_target(self, region: BankRegion) -> BinaryTarget:
        announce("Choosing the frequencies")
        maker, stretches = WaveformMaker(self.source.guide, self.network, self.workers), region.stretches()
        return BinaryTarget(
            region.coordinates(),
            maker,
            [
                self._summary(maker, region, region.examples(each, _EXAMPLES, self.random), _ROUGH_ERROR)
                for each in stretches
            ],
            self.scan.bank.edges[[each[0] for each in stretches[1:]]],
            self.scan.frame,
            region.times_s,
            self._snr,
            CoherentScore.of(self.prior.distance, self._snr),
        )

    def _summary(
        self, maker: WaveformMaker, region: BankRegion, examples: Binaries, error: float
    ) -> SummaryData:
        reach_s = self.scan.frame.light_times_s.max() + _LONGEST_STEPS_S
        times_s = (region.times_s[0] - reach_s, region.times_s[1] + reach_s)
        return maker.summary_data(examples, error / min(self._snr, 100), times_s, self._snr)

    def _refined(
        self, rough: BinaryTarget, region: BankRegion, pilot: Draws
    ) -> tuple[BinaryTarget, RealArray]:
        """Under the named approximant, with nodes for the posterior; and the errors that they leave."""
        announce("Choosing the frequencies")
        maker, is_guide = (
            WaveformMaker(self.source, self.network, self.workers),
            bool(self.source.quick_orders),
        )
        cube = pilot.points[self.random.permutation(np.unique(pilot.resampled(1000, self.random)))]
        binaries, checked = rough.coordinates.binaries(cube)[0], cube[-_EXAMPLES:]
        stretches, error = rough.stretch_of(binaries), _FINE_ERROR if is_guide else _FINE_ERROR_OF_WHOLE
        for _ in range(_MOST_REFINEMENTS):
            summaries = list(rough.summaries)
            for index, cells in enumerate(region.stretches()):
                rows = np.flatnonzero(stretches == index)[: _QUICK_EXAMPLES if is_guide else _EXAMPLES]
                if len(rows):
                    summaries[index] = self._summary(maker, region, rows_of(binaries, rows), error)
                elif not is_guide:
                    summaries[index] = self._summary(
                        maker, region, region.examples(cells, 8, self.random), _ROUGH_ERROR
                    )
            target = replace(rough, maker=maker, summaries=summaries, made=rough.made if is_guide else [])
            log_likelihoods, _, details = target.evaluate(
                checked[:, None], np.ones((len(checked), 1), bool), self.random
            )
            if not (made := log_likelihoods[:, 0] > -np.inf).any():
                raise InputError(
                    f"{self.source.name} cannot make the binaries that fit these data, with spins at "
                    f"{self.source.f_ref_hz:g} Hz. Change --f-ref, or take another approximant."
                )
            errors = overlap_errors(
                self.source, self.network, target.columns(checked[made], details[made, 0])
            )
            if np.abs(errors).max() <= _SETTLED_ERROR:
                break
            error /= 2.5
        return target, errors

    def _errors(self, target: BinaryTarget, draws: Draws) -> RealArray:
        picks = draws.resampled(_EXAMPLES, self.random)
        return overlap_errors(
            self.source, self.network, target.columns(draws.points[picks], draws.details[picks])
        )

    def _failed_share(self, target: BinaryTarget) -> float:
        """Of the prior, as far as it was sampled."""
        guide = target.coordinates.guide(np.array([0.5]), np.array([0.4]), np.ones(1))
        cube = guide.draw(self.random, _PRIOR_PROBES, 1, 0)[:, 0]
        cube = cube[np.all(np.abs(cube - 0.5) < 0.5, axis=1)]
        binaries, log_priors = target.coordinates.binaries(cube)
        kept = log_priors > -np.inf
        waves = target.maker.on_all_cores(rows_of(binaries, kept), target.summaries[0].nodes_hz)
        weights = np.exp(log_priors - guide.log_density(cube))[kept]
        return min(float(weights @ np.isnan(waves).any(axis=(1, 2, 3))) / _PRIOR_PROBES, 0.99)

    def _alone(self, rough: BinaryTarget, sampler: ScreeningSampler) -> RealArray:
        """Each detector's own ln B, under the quick approximant; 0 where it hears nothing."""
        guide, alone = sampler.fallback, np.zeros(len(self.scan.peaks))
        start = Mixture.blend((0.6, sampler.proposal), (0.4, guide))
        for row in np.flatnonzero(self.scan.peaks > AUDIBLE):
            alone[row] = ScreeningSampler(rough.only(row), guide, self.random, start).rough_log_evidence()
        return alone


def _wider(region: BankRegion, target: BinaryTarget, draws: Draws, slack: float = 0.0) -> BankRegion | None:
    masses = chirp_masses(target.coordinates.binaries(draws.points)[0])
    return region.wider(masses, draws.details[:, ARRIVAL], draws.weights, draws.log_evidence + slack)
