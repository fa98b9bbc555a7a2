"""Turning the sampler's outcome into a `Result`."""

import math
import platform
from collections.abc import Mapping, Sequence
from typing import Any

import lal
import numba
import numpy as np

from wavesmith import __version__
from wavesmith._util.arrays import RealArray
from wavesmith.detector.conditioning.transients import transient_remarks
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.engine import Outcome
from wavesmith.inference.diagnostics.accuracy import surrogate_accuracy
from wavesmith.inference.diagnostics.missing_signal import with_missing_modes
from wavesmith.inference.diagnostics.remarks import band_remarks, edge_remarks
from wavesmith.inference.priors import Prior
from wavesmith.inference.result import Result, completed, intervals
from wavesmith.inference.verdict import judge
from wavesmith.likelihood.overlaps.exact import detector_strain, sample_at
from wavesmith.surrogate.model import Model, Source


def own_columns(source: Source, columns: Mapping[str, RealArray]) -> dict[str, RealArray]:
    """A model's parameters at these samples, and what it derives from them."""
    parameters = {name: columns[name] for name in source.space.names}
    return parameters | source.derived(**parameters)


def summarise(
    outcome: Outcome,
    source: Source,
    prior: Prior,
    whole: Network,
    settings: Mapping[str, Any],
    own: tuple[Mapping[str, RealArray], Mapping[str, RealArray]] | None = None,
    remarks: Sequence[str] = (),
    **more: Any,
) -> Result:
    """`source` gave the best fit. `own` holds its columns for the samples and for the best fit.

    `whole` is the network before its band was raised.
    """
    network = outcome.network
    best = {name: np.array([value]) for name, value in outcome.best_fit.items()}
    own = own or (own_columns(source, outcome.samples), own_columns(source, best))
    posterior = completed(outcome.samples, own[0])
    best_log_likelihood = outcome.best_fit["log_likelihood_ratio"]
    best_strain = detector_strain(source, network, outcome.best_fit)
    judgement = judge(network, best_strain, outcome.log_bayes_factor, outcome.log_bayes_factors_alone)
    # The posterior of noise, or of a glitch, says nothing about where a source lies.
    may_be_a_source = judgement["verdict"] not in ("noise", "glitch")
    remarks = [
        *([] if outcome.converged else ["Sampling did NOT converge. Try another --seed, or narrow --mass."]),
        *(source.caveats if isinstance(source, Model) else ()),
        *remarks,
        *network.remarks,
        *transient_remarks(network),
        *band_remarks(source, outcome, whole, settings.get("band_was_given", False)),
        *(edge_remarks(outcome.samples, prior, network.trigger_gps) if may_be_a_source else ()),
    ]
    summary = {
        **judgement,
        "log_bayes_factor": outcome.log_bayes_factor,
        "log_bayes_factor_error": outcome.log_bayes_factor_error,
        "max_log_likelihood_ratio": best_log_likelihood,
        "best_snr": math.sqrt(2 * max(best_log_likelihood, 0.0)),
        "effective_samples": round(outcome.effective_samples),
        "converged": outcome.converged,
        "synthetic": bool(source.synthetic or network.synthetic or settings.get("synthetic_model")),
        "remarks": remarks,
        "surrogate_accuracy": _accuracy(source, outcome),
        "parameters": intervals(posterior),
        "best_fit": sample_at(completed(best, own[1]), 0),
        **more,
        "log_likelihood_table_error": outcome.table_error,
        "likelihood_evaluations": outcome.evaluations,
        "settings": {
            **settings,
            "detectors": list(network.detectors),
            "time": network.trigger_gps,
            "duration": network.duration_s,
            "f_min": network.band_hz[0],
            "f_max": network.band_hz[1],
            "mass": [prior.mass.lower, prior.mass.upper],
            "distance": [prior.distance.lower, prior.distance.upper],
            "priors": {name: each.described() for name, each in prior.by_name().items()},
            "lowest_trusted_mf": source.lowest_trusted_mf,
            "synthetic_data": network.synthetic,
            "holes": [vars(hole) for hole in network.holes],
            "data_remarks": list(network.remarks),
        },
        "versions": versions(),
    }
    return Result(summary, posterior, network, best_strain)


def _accuracy(source: Source, outcome: Outcome) -> dict[str, Any] | None:
    if not isinstance(source, Model):
        return None
    return with_missing_modes(surrogate_accuracy(source, outcome), source, outcome)


def versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (np, numba, lal)}
    return {"wavesmith": __version__, "python": platform.python_version(), **libraries}
