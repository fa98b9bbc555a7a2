"""Inference on the simulations themselves: each run in turn, then their sum weighted by the prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.engine import ROWS_PER_EFFECTIVE, Posterior, analyse, trusted_band
from wavesmith.inference.analysis.scan import scan_prior
from wavesmith.inference.priors import Prior
from wavesmith.surrogate.model import WaveformFamily

_FIRST_PASS_SAMPLES = 1000
_PROBE_SAMPLES = 100
_CONTENDING = 6.0  # in ln L below the best run


@dataclass(frozen=True, eq=False)
class PosteriorOverRuns:
    combined: Posterior
    each: list[Posterior]
    posterior_weights: RealArray
    run_of_sample: IndexArray
    best_run: int


def cell_weights(prior: Prior, points: RealArray) -> RealArray:
    """The part of the prior that lies nearer to each run than to any other."""
    from scipy.spatial import KDTree

    distinct, owners, repeats = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    nearest = KDTree(prior.space.embedded(distinct)).query(prior.space.embedded(prior.sample_points))[1]
    density = prior.joint_density(dict(zip(prior.space.names, prior.sample_points.T, strict=True)))
    return (np.bincount(nearest, density, len(distinct)) / density.sum() / repeats)[owners]


def analyse_runs(
    sources: Sequence[WaveformFamily],
    weights: RealArray,
    network: Network,
    prior: Prior,
    seed: int,
    keep_band: bool,
    effective_samples: int,
) -> PosteriorOverRuns:
    """All runs get one band, so that their Bayes factors can be added."""
    if not keep_band and len(sources) > 1:
        network, keep_band = _shared_band(sources, network, prior), True
    random = np.random.default_rng(seed)
    seeds = random.integers(2**62, size=len(sources)).tolist()

    def run(index: int, effective: float, each_alone: bool = len(sources) == 1) -> Posterior:
        announce(f"Run {index + 1} of {len(sources)}")
        return analyse(sources[index], network, prior, seeds[index], keep_band, round(effective), each_alone)

    first = min(_FIRST_PASS_SAMPLES, effective_samples) if len(sources) > 1 else effective_samples
    each = [run(index, first) for index in range(len(sources))]
    needed = effective_samples * _posterior_weights(each, weights)[1]
    each = [run(index, 1.1 * need) if need > first else each[index] for index, need in enumerate(needed)]

    log_bayes_factor, fractions = _posterior_weights(each, weights)
    counts = np.diff(
        np.round(np.cumsum(np.append(0, fractions)) * ROWS_PER_EFFECTIVE * effective_samples)
    ).astype(int)
    counts = np.minimum(counts, [len(posterior.samples["total_mass"]) for posterior in each])
    order = random.permutation(counts.sum())
    samples = {
        name: np.concatenate(
            [posterior.samples[name][:count] for posterior, count in zip(each, counts, strict=True)]
        )[order]
        for name in each[0].samples
    }
    best_run = int(
        np.argmax(
            [o.best_fit["log_likelihood_ratio"] if w else -np.inf for o, w in zip(each, weights, strict=True)]
        )
    )
    probe = each[0] if len(each) == 1 else run(best_run, _PROBE_SAMPLES, True)
    combined = replace(
        each[best_run],
        log_bayes_factors_alone=_alone(probe, each, weights, log_bayes_factor),
        samples=samples,
        log_bayes_factor=log_bayes_factor,
        log_bayes_factor_error=float(
            np.linalg.norm(fractions * [posterior.log_bayes_factor_error for posterior in each])
        ),
        effective_samples=float(
            len(order) ** 2 / np.sum(np.unique(samples["total_mass"], return_counts=True)[1] ** 2)
        ),
        table_error=max(posterior.table_error for posterior in each),
        converged=all(posterior.converged for posterior in each),
        evaluations=sum(posterior.evaluations for posterior in each),
    )
    return PosteriorOverRuns(
        combined, each, fractions, np.repeat(np.arange(len(each)), counts)[order], best_run
    )


def _posterior_weights(each: list[Posterior], weights: RealArray) -> tuple[float, RealArray]:
    logs = np.where(weights > 0, [posterior.log_bayes_factor for posterior in each], -np.inf)
    terms = weights * np.exp(logs - logs.max())
    return float(logs.max() + np.log(terms.sum())), terms / terms.sum()


def _alone(probe: Posterior, each: list[Posterior], weights: RealArray, log_bayes_factor: float) -> RealArray:
    """Each detector's own ln B, over all runs.

    It is sampled for one run. The others' differ from it as their peaks in the scan do, since every run pays
    about the same for the prior's volume.
    """
    if len(probe.scan_peaks) == 1:
        return np.array([log_bayes_factor])
    gains = np.array([posterior.scan_peaks - probe.scan_peaks for posterior in each])[weights > 0]
    summed = np.logaddexp.reduce(gains + np.log(weights[weights > 0])[:, None], axis=0)
    return np.where(probe.log_bayes_factors_alone > 0, probe.log_bayes_factors_alone + summed, 0.0)


def _shared_band(sources: Sequence[WaveformFamily], network: Network, prior: Prior) -> Network:
    """Trusted for every run that contends, at the masses that it supports."""
    with own_threads():
        scans = [scan_prior(source, network, prior, only_trusted=True) for source in sources]
    best = max(scan.bound.max() for scan in scans)
    for source, scan in zip(sources, scans, strict=True):
        if scan.bound.max() > 0.99 * best - _CONTENDING:
            network = trusted_band(source, network, scan.lightest_supported())
    return network
