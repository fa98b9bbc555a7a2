"""Bilby: a waveform generator, matching priors, the fast likelihood, and result files."""

from pathlib import Path
from typing import Any

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.errors import InputError
from wavesmith.extras import require
from wavesmith.inference.pointwise import PointLikelihood
from wavesmith.inference.priors import TIME_REACH_S, Distribution, Prior, PriorChoice
from wavesmith.inference.result import Result
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import load_model
from wavesmith.surrogate.space import ParameterSpace
from wavesmith.waveform.modes import power

require("bilby", "bilby", "wavesmith.interop.bilby")

import bilby  # noqa: E402

_SOURCE_PARAMETERS = ("total_mass", "luminosity_distance", "theta_jn", "phase")
_HULL_DEPTH = "depth_in_hull"


class WaveformGenerator(bilby.gw.WaveformGenerator):
    """For bilby_pipe and Parallel Bilby, which import it by name: `waveform_arguments["model"]` is the file.

    They also pass a black-hole source model, conversion and arguments. None applies, so none is used.
    """

    def __init__(
        self,
        duration: float | None = None,
        sampling_frequency: float | None = None,
        start_time: float = 0.0,
        waveform_arguments: dict[str, Any] | None = None,
        **black_hole_settings: Any,
    ) -> None:
        arguments = waveform_arguments or {}
        if "model" not in arguments:
            raise InputError('The waveform generator needs waveform_arguments={"model": "MODEL.h5"}.')
        self.model = _loaded(arguments["model"])
        super().__init__(
            duration,
            sampling_frequency,
            start_time,
            frequency_domain_source_model=self._polarizations,
            parameter_conversion=bilby.gw.conversion.identity_map_conversion,
            waveform_arguments={
                key: value for key, value in arguments.items() if not isinstance(value, Model)
            },
        )

    def _parameters_from_source_model(self) -> set[str]:
        # Bilby would read these from a function's signature, and drop in silence any that it missed.
        return {*_SOURCE_PARAMETERS, *self.model.parameters}

    def _polarizations(self, frequencies: RealArray, **given: Any) -> dict[str, ComplexArray] | None:
        """None outside the model's range, which Bilby takes for a likelihood of zero."""
        if not self.model.space.contains(np.array([[given[name] for name in self.model.space.names]])):
            return None
        strain = self.model.polarizations(
            frequencies, **{name: given[name] for name in self.source_parameter_keys}
        )
        in_band = frequencies >= given.get("minimum_frequency", 0.0)
        return {name: values * in_band for name, values in strain.items()}


def waveform_generator(
    model: Model | str | Path,
    duration: float,
    sampling_frequency: float,
    start_time: float = 0.0,
    minimum_frequency: float = 0.0,
) -> WaveformGenerator:
    """The strain is zero below `minimum_frequency` (Hz). Keep the band where the model is trusted."""
    return WaveformGenerator(
        duration, sampling_frequency, start_time, {"model": model, "minimum_frequency": minimum_frequency}
    )


def priors(
    model: Model | str | Path,
    time: float,
    mass: PriorChoice,
    distance: PriorChoice | None = None,
    **parameters: PriorChoice,
) -> bilby.core.prior.PriorDict:
    """The priors that `infer` uses for the same arguments."""
    choices = {
        "total_mass": mass,
        **({} if distance is None else {"luminosity_distance": distance}),
        **parameters,
    }
    prior = Prior.chosen(_loaded(model).space, choices)
    return _prior_dict(prior.by_name(), time, prior.space)


def priors_of(model: Model | str | Path, result: Result) -> bilby.core.prior.PriorDict:
    return _prior_dict(_distributions(result), result.network.trigger_gps, _loaded(model).space)


class Likelihood(bilby.core.likelihood.Likelihood):
    """wavesmith's tabulated likelihood, on the data and band of `result` and over all of its prior."""

    def __init__(self, model: Model | str | Path, result: Result) -> None:
        super().__init__()
        model = _loaded(model)
        prior = Prior.chosen(model.space, _distributions(result))
        self._ratio = PointLikelihood.of(model, result.network, prior, 1.05 * result.best_snr)
        self._noise = _noise_log_likelihood(result)

    def log_likelihood_ratio(self, parameters: dict[str, float] | None = None) -> float:
        return self._ratio(self.parameters if parameters is None else parameters)

    def log_likelihood(self, parameters: dict[str, float] | None = None) -> float:
        return self.log_likelihood_ratio(parameters) + self._noise

    def noise_log_likelihood(self) -> float:
        return self._noise


def to_bilby_result(
    result: Result, label: str = "wavesmith", outdir: str | Path = "."
) -> bilby.core.result.Result:
    """Its `save_to_file()` writes what `bilby.read_in_result` opens."""
    import pandas

    prior = _prior_dict(_distributions(result), result.network.trigger_gps, None)
    posterior = pandas.DataFrame(result.posterior).rename(columns={"log_likelihood_ratio": "log_likelihood"})
    posterior["log_prior"] = prior.ln_prob({name: result.posterior[name] for name in prior}, axis=0)
    noise = _noise_log_likelihood(result)
    return bilby.core.result.Result(
        label=label,
        outdir=str(outdir),
        sampler="wavesmith",
        search_parameter_keys=list(prior),
        fixed_parameter_keys=[],
        priors=prior,
        posterior=posterior,
        log_evidence=noise + result.log_bayes_factor,
        log_evidence_err=result.log_bayes_factor_error,
        log_noise_evidence=noise,
        log_bayes_factor=result.log_bayes_factor,
        use_ratio=True,
        parameter_labels=[each.latex_label for each in prior.values()],
        parameter_labels_with_unit=[each.latex_label_with_unit for each in prior.values()],
        meta_data={"synthetic": result.synthetic, "wavesmith": result.summary},
    )


def _loaded(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _distributions(result: Result) -> dict[str, Distribution]:
    return {
        name: Distribution.from_description(name, stored)
        for name, stored in result.settings["priors"].items()
    }


def _noise_log_likelihood(result: Result) -> float:
    return float(-power(result.network.whitened).sum() / 2)


def _prior_dict(
    distributions: dict[str, Distribution], time: float, space: ParameterSpace | None
) -> bilby.core.prior.PriorDict:
    kinds = bilby.core.prior
    entries = {}
    for name, each in distributions.items():
        if each.shape == "uniform":
            boundary = "periodic" if space and name in space.periods else None
            entries[name] = kinds.Uniform(each.lower, each.upper, name, boundary=boundary)
        else:
            entries[name] = kinds.Interped(each.values, np.gradient(each.shares, each.values), name=name)
    entries |= {
        "theta_jn": kinds.Sine(name="theta_jn"),
        "phase": kinds.Uniform(0, 2 * np.pi, "phase", boundary="periodic"),
        "psi": kinds.Uniform(0, np.pi, "psi", boundary="periodic"),
        "ra": kinds.Uniform(0, 2 * np.pi, "ra", boundary="periodic"),
        "dec": kinds.Cosine(name="dec"),
        "geocent_time": kinds.Uniform(time - TIME_REACH_S, time + TIME_REACH_S, "geocent_time"),
    }
    if space is None or not len(space.facets):
        return kinds.PriorDict(entries)
    return kinds.PriorDict(
        entries | {_HULL_DEPTH: kinds.Constraint(0, np.inf)}, conversion_function=_HullDepth(space)
    )


class _HullDepth:
    """A conversion function that can be pickled, for samplers that use several processes."""

    def __init__(self, space: ParameterSpace) -> None:
        self.space = space

    def __call__(self, sample: dict[str, Any]) -> dict[str, Any]:
        columns = np.broadcast_arrays(*(sample[name] for name in self.space.names))
        depth = self.space.depth(np.stack(columns, axis=-1).reshape(-1, len(columns)))
        return {**sample, _HULL_DEPTH: depth.reshape(columns[0].shape)[()]}
