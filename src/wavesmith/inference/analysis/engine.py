"""One analysis, from conditioned data to samples: scan, tabulate, adapt, check, sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import own_threads, thread_map
from wavesmith._util.progress import announce
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.coherence import log_bayes_factors_alone
from wavesmith.inference.analysis.scan import Scan, scan_prior
from wavesmith.inference.analysis.target import TabulatedTarget
from wavesmith.inference.planning import trusted_above_hz
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.overlaps.exact import log_likelihood_ratio, sample_at
from wavesmith.likelihood.overlaps.grids import Region, TablesTooLargeError
from wavesmith.likelihood.overlaps.tables import build_tables
from wavesmith.sampling.sampler import Draws, Sampler
from wavesmith.sources.source import Source
from wavesmith.surrogate.model import WaveformFamily

MOST_TABLE_ERROR = 0.05  # in ln L, where the posterior lies
DEFAULT_SAMPLES = 5000
ROWS_PER_EFFECTIVE = 1.6  # resampling repeats the heaviest points
FIRST_AIM = 0.012  # for each of the tables' approximations
_CHECKED_SAMPLES = 16
_SETTLED_ERROR = MOST_TABLE_ERROR / 2  # among so few, which leaves room for the worst of thousands
_MOST_PASSES = 6
_GLITCH_SNR, _ROUGH_SNR = 150.0, 50.0  # above the first, tables may be as coarse as for the second
_HEARD = 8.0  # ln L at an SNR of 4: below it, a sample says nothing about the mass


@dataclass(frozen=True, eq=False)
class Posterior:
    """Equally weighted samples, the evidence, and how far both can be trusted."""

    network: Network  # in the band that was used
    samples: dict[str, RealArray]
    best_fit: dict[str, float]
    log_bayes_factor: float
    log_bayes_factor_error: float
    effective_samples: float
    table_error: float
    converged: bool
    evaluations: int
    log_bayes_factors_alone: RealArray  # of each detector; zeros unless they were asked for
    scan_peaks: RealArray  # each detector's best ln L in the scan

    @classmethod
    def of(
        cls,
        draws: Draws,
        columns: Callable[[RealArray, RealArray], dict[str, RealArray]],
        network: Network,
        errors: RealArray,
        effective_samples: int,
        random: np.random.Generator,
        rows_each: float = ROWS_PER_EFFECTIVE,
    ) -> Posterior:
        """`columns` takes the draws' points and details, which end with a `Marginal`'s fields."""
        count = round(rows_each * effective_samples)
        picks = draws.resampled(count, random)
        effective = float(count**2 / np.sum(np.bincount(picks) ** 2))
        likeliest = [int(draws.details[:, -1].argmax())]
        # The overlaps shift ln B by their mean error, of which the checked samples give a noisy estimate.
        shift_squared = max(errors.mean() ** 2 - errors.var() / len(errors), 0.0)
        unknown = np.zeros(len(network.detectors))
        return cls(
            network=network,
            samples=columns(draws.points[picks], draws.details[picks]),
            best_fit=sample_at(columns(draws.points[likeliest], draws.details[likeliest]), 0),
            log_bayes_factor=draws.log_evidence,
            log_bayes_factor_error=math.sqrt(draws.log_evidence_error**2 + shift_squared),
            effective_samples=effective,
            table_error=float(np.abs(errors).max()),
            converged=effective >= 0.9 * effective_samples,
            evaluations=draws.tries,
            log_bayes_factors_alone=unknown,
            scan_peaks=unknown,
        )


def analyse(
    source: WaveformFamily,
    network: Network,
    prior: Prior,
    seed: int,
    keep_band: bool,
    effective_samples: int = DEFAULT_SAMPLES,
    each_alone: bool = True,
) -> Posterior:
    """Unless `keep_band`, the band starts no lower than the model is trusted at the masses found."""
    with own_threads():
        random = np.random.default_rng(seed)
        announce("Scanning the prior")
        scan = scan_prior(source, network, prior, only_trusted=not keep_band)
        if not keep_band:
            network = trusted_band(source, network, scan.lightest_supported())
        best = float(scan.bound.max())
        region, aim, evaluations = scan.region(best), FIRST_AIM, 0
        adapted, rough = None, False
        snr = max(math.sqrt(2.2 * best), 6.0)

        for passes_left in reversed(range(_MOST_PASSES)):
            announce("Tabulating the likelihood")
            try:
                tables = build_tables(source, network, prior, scan.frame, region, snr, aim)
            except TablesTooLargeError:
                if snr < _GLITCH_SNR:
                    raise
                # Rough tables still give so loud a thing its verdict.
                aim, rough = FIRST_AIM * (snr / _ROUGH_SNR) ** 2, True
                tables = build_tables(source, network, prior, scan.frame, region, snr, aim)
            target = TabulatedTarget(tables, scan.frame, prior, region, snr)
            sampler = Sampler(target, target.guide(scan, random), random, adapted)
            pilot = sampler.adapt()
            picks = pilot.resampled(400, random)
            samples = target.columns(pilot.points[picks], pilot.details[picks])
            errors = overlap_errors(source, network, samples)
            table_error = float(np.abs(errors).max())

            wider = _wider_region(scan, target, pilot, samples)
            band = network if keep_band else trusted_band(source, network, lightest_supported(samples))
            settled = wider == region and band is network and table_error <= _SETTLED_ERROR
            if settled or rough or not passes_left:
                break
            if table_error > _SETTLED_ERROR:
                aim *= max(0.5 * _SETTLED_ERROR / table_error, 0.1)
            # Finer tables or a higher band barely move the posterior, but a new region has new coordinates.
            adapted = sampler.proposal if wider == region else None
            region, network, evaluations = wider, band, evaluations + sampler.evaluations

        draws = pilot if rough else final_draws(sampler, effective_samples)
        posterior = Posterior.of(draws, target.columns, network, errors, effective_samples, random)
        alone = np.full(len(network.detectors), draws.log_evidence if each_alone else 0.0)
        if each_alone and len(alone) > 1:
            announce("Weighing each detector alone")
            alone = log_bayes_factors_alone(target, scan, random)
        return replace(
            posterior,
            converged=bool(settled) and posterior.converged,
            evaluations=evaluations + sampler.evaluations,
            log_bayes_factors_alone=alone,
            scan_peaks=scan.peaks,
        )


def final_draws(sampler: Sampler, effective_samples: int, rows_each: float = ROWS_PER_EFFECTIVE) -> Draws:
    return sampler.sample(round(rows_each * effective_samples), 1.02 * effective_samples)


def lightest_supported(samples: dict[str, RealArray]) -> float | None:
    """The lower end of the mass's 90% interval, where samples that hold no signal count as heavy."""
    masses = np.sort(np.where(samples["log_likelihood_ratio"] > _HEARD, samples["total_mass"], np.inf))
    lightest = float(masses[len(masses) // 20])
    return lightest if lightest < np.inf else None


def trusted_band(source: WaveformFamily, network: Network, lightest: float | None) -> Network:
    if lightest is None or trusted_above_hz(source, lightest) <= network.band_hz[0]:
        return network
    return network.above(math.ceil(trusted_above_hz(source, lightest)))


def overlap_errors(source: Source, network: Network, samples: dict[str, RealArray]) -> RealArray:
    checked = [sample_at(samples, index) for index in range(len(samples["phase"]))[:_CHECKED_SAMPLES]]
    exact = thread_map(lambda sample: log_likelihood_ratio(source, network, sample), checked)
    errors = samples["log_likelihood_ratio"][:_CHECKED_SAMPLES] - exact
    if not np.isfinite(errors).all():
        raise InputError("The likelihood is not finite. Check the strain's and the PSD's units.")
    return errors


def _wider_region(scan: Scan, target: TabulatedTarget, pilot: Draws, samples: dict[str, RealArray]) -> Region:
    """The region, grown where it may have cut the posterior.

    That happens when a glitch made the scan's best far better than any coherent signal, or when the scan
    underrated the signal, so that the posterior reaches an edge.
    """
    region, whole = target.region, scan.region(-np.inf)
    # The scan's own threshold leaves room for a coherent fit that is somewhat worse than its best.
    needed = scan.region(1.06 * samples["log_likelihood_ratio"].max() + 10)
    at_edge = target.weight_at_edges(pilot.points, pilot.weights) > 1e-3
    spans = []
    for name, touched in zip(("masses", "times_s"), at_edge, strict=True):
        (lower, upper), (least, most) = getattr(region, name), getattr(needed, name)
        limits, width = getattr(whole, name), upper - lower
        lower, upper = min(lower - width * touched[0], least), max(upper + width * touched[1], most)
        spans.append((float(max(lower, limits[0])), float(min(upper, limits[1]))))
    return Region(*spans)
