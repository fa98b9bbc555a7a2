"""Bilby: a waveform generator, matching priors, the fast likelihood, and result files."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith.inference.analysis.pointwise import PointLikelihood
from wavesmith.inference.distributions import Distribution, PriorChoice
from wavesmith.inference.priors import Prior
from wavesmith.inference.result import Result
from wavesmith.interop.mode_array import with_modes
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import load_model
from wavesmith.waveform.modes import power

require("bilby", "bilby", "wavesmith.interop.bilby")

import bilby  # noqa: E402

from wavesmith.interop.bilby_priors import prior_dict, with_own_mass_ratio  # noqa: E402

_SOURCE_PARAMETERS = ("total_mass", "luminosity_distance", "theta_jn", "phase")
# Bilby's multiband and relative-binning likelihoods put these among the waveform's arguments.
_SET_BY_LIKELIHOODS = ("frequencies", "frequency_bin_edges", "fiducial")


def source_model(frequency_array: RealArray, model: Model, **given: Any) -> dict[str, ComplexArray] | None:
    """None outside the model's range, which Bilby takes for a likelihood of zero.

    It is a plain function because Bilby stores its name in every result, and can store no other kind.
    """
    own = with_own_mass_ratio(given, model.space)
    if not model.space.contains(np.array([[own[name] for name in model.space.names]])):
        return None
    frequencies_hz = given.get("frequencies", frequency_array)
    if not given.get("fiducial"):
        frequencies_hz = given.get("frequency_bin_edges", frequencies_hz)
    source = {name: own[name] for name in (*_SOURCE_PARAMETERS, *model.space.names)}
    in_band = np.asarray(frequencies_hz) >= given.get("minimum_frequency", 0.0)
    return {name: values * in_band for name, values in model.polarizations(frequencies_hz, **source).items()}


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
        arguments = dict(waveform_arguments or {})
        if "model" not in arguments:
            raise InputError(
                'The waveform generator needs waveform_arguments={"model": "MODEL.h5"}. A result of '
                "Bilby's names the file only if its generator was given the file, and not a loaded model."
            )
        model = arguments.pop("model")
        self.model = with_modes(_loaded(model), arguments.get("mode_array"))
        if not isinstance(model, Model):
            arguments["model"] = str(Path(model).absolute())
        if black_hole_settings.get("frequency_domain_source_model") is source_model:
            # A saved result is making its generator again, to plot on the whole grid of frequencies.
            arguments = {key: value for key, value in arguments.items() if key not in _SET_BY_LIKELIHOODS}
        self._cached_frequencies = None
        super().__init__(
            duration,
            sampling_frequency,
            start_time,
            frequency_domain_source_model=source_model,
            parameter_conversion=bilby.gw.conversion.identity_map_conversion,
            waveform_arguments=arguments,
        )

    @property
    def meta_data(self) -> dict[str, Any]:
        """Bilby stores it in results. Were it empty, HDF5 would drop it, and their plots would fail."""
        return {"synthetic": self.model.synthetic}

    def frequency_domain_strain(self, parameters: dict[str, float] | None = None) -> Any:
        # Bilby's cache would hand an injection, on the whole grid, to a multiband likelihood made after it.
        if self._cached_frequencies is not (frequencies := self.waveform_arguments.get("frequencies")):
            self._cached_frequencies, self._cache["model"] = frequencies, None
        return super().frequency_domain_strain(parameters)

    def _parameters_from_source_model(self) -> set[str]:
        # Bilby would read these from a function's signature, and drop in silence any that it missed.
        return {*_SOURCE_PARAMETERS, *self.model.parameters}

    def _format_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        if lacking := sorted(self.source_parameter_keys - set(parameters)):
            raise InputError(f"The model needs {', '.join(lacking)}. Give each a prior or a value.")
        return {**super()._format_parameters(parameters), "model": self.model}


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
    """The priors that `infer` uses for the same arguments. The `mass_ratio` that comes back is Bilby's."""
    choices = {
        "total_mass": mass,
        **({} if distance is None else {"luminosity_distance": distance}),
        **parameters,
    }
    prior = Prior.chosen(_loaded(model).space, choices)
    return prior_dict(prior.by_name(), time, prior.space)


def priors_of(model: Model | str | Path, result: Result) -> bilby.core.prior.PriorDict:
    if "joint_priors" in result.settings:
        raise InputError(
            "This result has a joint prior, which it does not store. Write Bilby's priors yourself."
        )
    return prior_dict(_distributions(result), result.network.trigger_gps, _loaded(model).space)


class Likelihood(bilby.core.likelihood.Likelihood):
    """wavesmith's tabulated likelihood, on the data and band of `result` and over all of its prior."""

    def __init__(self, model: Model | str | Path, result: Result) -> None:
        super().__init__()
        model = _loaded(model)
        prior = Prior.chosen(model.space, _distributions(result))
        self._ratio = PointLikelihood.of(model, result.network, prior, 1.05 * result.best_snr)
        self._space, self._noise = model.space, _noise_log_likelihood(result)

    def log_likelihood_ratio(self, parameters: dict[str, float] | None = None) -> float:
        return self._ratio(
            with_own_mass_ratio(self.parameters if parameters is None else parameters, self._space)
        )

    def log_likelihood(self, parameters: dict[str, float] | None = None) -> float:
        return self.log_likelihood_ratio(parameters) + self._noise

    def noise_log_likelihood(self) -> float:
        return self._noise


def to_bilby_result(
    result: Result, label: str = "wavesmith", outdir: str | Path = "."
) -> bilby.core.result.Result:
    """Its `save_to_file()` writes what `bilby.read_in_result` opens. Its `mass_ratio` is Bilby's."""
    import pandas

    prior = prior_dict(_distributions(result), result.network.trigger_gps, None)
    posterior = pandas.DataFrame(result.posterior).rename(columns={"log_likelihood_ratio": "log_likelihood"})
    free = [name for name, each in prior.items() if not each.is_fixed]
    if "ra" in free:  # a range that passes 0 is one piece for Bilby
        posterior["ra"] = prior["ra"].minimum + (posterior["ra"] - prior["ra"].minimum) % (2 * np.pi)
    inverted = "mass_ratio" in posterior and posterior["mass_ratio"].median() >= 1
    if inverted:
        posterior["mass_ratio"] = 1 / posterior["mass_ratio"]
    if "joint_priors" not in result.settings:
        posterior["log_prior"] = prior.ln_prob({name: posterior[name].to_numpy() for name in free}, axis=0)
    elif inverted and "mass_ratio" in free:
        posterior["log_prior"] -= 2 * np.log(posterior["mass_ratio"])
    noise = _noise_log_likelihood(result)
    return bilby.core.result.Result(
        label=label,
        outdir=str(outdir),
        sampler="wavesmith",
        search_parameter_keys=free,
        fixed_parameter_keys=[name for name in prior if name not in free],
        priors=prior,
        posterior=posterior,
        log_evidence=noise + result.log_bayes_factor,
        log_evidence_err=result.log_bayes_factor_error,
        log_noise_evidence=noise,
        log_bayes_factor=result.log_bayes_factor,
        use_ratio=True,
        parameter_labels=[prior[name].latex_label for name in free],
        parameter_labels_with_unit=[prior[name].latex_label_with_unit for name in free],
        # The summary goes as text, since Bilby's HDF5 files cannot hold all of its lists.
        meta_data={
            "verdict": result.verdict,
            "synthetic": result.synthetic,
            "wavesmith": json.dumps(result.summary),
        },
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
