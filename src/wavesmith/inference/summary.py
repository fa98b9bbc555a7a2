"""Turning the sampler's posterior into a `Result`."""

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
from wavesmith.inference.analysis.engine import Posterior
from wavesmith.inference.cosmology import redshift
from wavesmith.inference.diagnostics.accuracy import surrogate_accuracy
from wavesmith.inference.diagnostics.remarks import band_remarks, edge_remarks
from wavesmith.inference.priors import Prior
from wavesmith.inference.result import Interval, Result
from wavesmith.inference.verdict import judge
from wavesmith.likelihood.overlaps.exact import detector_strain, sample_at
from wavesmith.sources.source import Source
from wavesmith.surrogate.model import MASS_PRODUCT, Model, WaveformFamily
from wavesmith.waveform.units import BOSON_MASS_EV


def own_columns(source: Source, columns: Mapping[str, RealArray]) -> dict[str, RealArray]:
    """A model's parameters at these samples, and what it derives from them."""
    parameters = {name: columns[name] for name in source.space.names}
    return parameters | source.derived(**parameters)


def summarise(
    posterior: Posterior,
    source: Source,
    prior: Prior,
    whole: Network,
    settings: Mapping[str, Any],
    own: tuple[Mapping[str, RealArray], Mapping[str, RealArray]] | None = None,
    remarks: Sequence[str] = (),
) -> Result:
    """`source` gave the best fit. `own` holds its columns for the samples and for the best fit.

    `whole` is the network before its band was raised.
    """
    network = posterior.network
    best = {name: np.array([value]) for name, value in posterior.best_fit.items()}
    own = own or (own_columns(source, posterior.samples), own_columns(source, best))
    columns = completed(posterior.samples, own[0])
    best_log_likelihood = posterior.best_fit["log_likelihood_ratio"]
    best_strain = detector_strain(source, network, posterior.best_fit)
    judgement = judge(network, best_strain, posterior.log_bayes_factor, posterior.log_bayes_factors_alone)
    # The posterior of noise, or of a glitch, says nothing about where a source lies.
    may_be_a_source = judgement["verdict"] not in ("noise", "glitch")
    of_runs = isinstance(source, WaveformFamily)
    remarks = [
        *(
            []
            if posterior.converged
            else ["Sampling did NOT converge. Try another --seed, or narrow --mass."]
        ),
        *(source.caveats if isinstance(source, Model) else ()),
        *remarks,
        *network.remarks,
        *transient_remarks(network),
        *(
            band_remarks(source, posterior, whole, settings.get("band_was_given", False))
            if isinstance(source, WaveformFamily)
            else ()
        ),
        *(edge_remarks(posterior.samples, prior, network.trigger_gps, of_runs) if may_be_a_source else ()),
    ]
    return Result(
        **judgement,
        log_bayes_factor=posterior.log_bayes_factor,
        log_bayes_factor_error=posterior.log_bayes_factor_error,
        max_log_likelihood_ratio=best_log_likelihood,
        best_snr=math.sqrt(2 * max(best_log_likelihood, 0.0)),
        effective_samples=round(posterior.effective_samples),
        converged=posterior.converged,
        synthetic=bool(source.synthetic or network.synthetic or settings.get("synthetic_model")),
        remarks=remarks,
        surrogate_accuracy=surrogate_accuracy(source, posterior) if isinstance(source, Model) else None,
        parameters=intervals(columns),
        best_fit=sample_at(completed(best, own[1]), 0),
        log_likelihood_table_error=posterior.table_error,
        likelihood_evaluations=posterior.evaluations,
        settings={
            **settings,
            "detectors": list(network.detectors),
            "time": network.trigger_gps,
            "duration": network.duration_s,
            "f_min": network.band_hz[0],
            "f_max": network.band_hz[1],
            "mass": [prior.mass.lower, prior.mass.upper],
            "distance": [prior.distance.lower, prior.distance.upper],
            **prior.described(),
            "lowest_trusted_mf": source.lowest_trusted_mf,
            "synthetic_data": network.synthetic,
            "holes": [vars(hole) for hole in network.holes],
            "data_remarks": list(network.remarks),
        },
        versions=versions(),
        posterior=columns | {"log_prior": prior.log_density(posterior.samples)},
        network=network,
        best_strain=best_strain,
    )


def completed(columns: Mapping[str, RealArray], own: Mapping[str, RealArray]) -> dict[str, RealArray]:
    """The sampler's columns with the source frame, after the model's `own` (parameters, derived)."""
    z = redshift(columns["luminosity_distance"])
    source_mass = columns["total_mass"] / (1 + z)
    ordered = {name: values for name, values in own.items() if name != MASS_PRODUCT}
    ordered |= {"total_mass": columns["total_mass"], "total_mass_source": source_mass}
    if MASS_PRODUCT in own:
        ordered["boson_mass_ev"] = BOSON_MASS_EV * own[MASS_PRODUCT] / source_mass
    return ordered | {"luminosity_distance": columns["luminosity_distance"], "redshift": z} | dict(columns)


def intervals(posterior: Mapping[str, RealArray]) -> dict[str, Interval]:
    """Each column's median and symmetric 90% interval."""
    quantiles = {name: np.quantile(values, [0.5, 0.05, 0.95]).tolist() for name, values in posterior.items()}
    return {name: Interval(median=each[0], lower=each[1], upper=each[2]) for name, each in quantiles.items()}


def versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (np, numba, lal)}
    return {"wavesmith": __version__, "python": platform.python_version(), **libraries}
