import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from generated import GPS, SOURCE, in_time, injected, spectra_of

import wavesmith as ws
from wavesmith.inference.distributions import Distribution
from wavesmith.likelihood.overlaps.exact import sample_at
from wavesmith.surrogate.domain import ParameterSpace

bilby = pytest.importorskip("bilby")
from wavesmith.interop import bilby as bridge  # noqa: E402
from wavesmith.interop.bilby_priors import prior_dict  # noqa: E402

STORED = Path(__file__).parents[1] / "stored" / "format-1"
TRUTH = SOURCE | {"luminosity_distance": 400.0, "omega": 0.87}
BINARY = SOURCE | {"total_mass": 130.0, "luminosity_distance": 3000.0, "mass_ratio": 0.4, "spin": 0.1}


def test_an_ordinary_bilby_script_injects_and_wavesmith_recovers(model):
    detectors = bilby.gw.detector.InterferometerList(["H1", "L1"])
    detectors.set_strain_data_from_zero_noise(2048, 8, GPS - 6)
    generator = bridge.waveform_generator(model, duration=8, sampling_frequency=2048)
    detectors.inject_signal(waveform_generator=generator, parameters=TRUTH, raise_error=False)
    snr = np.linalg.norm([each.meta_data["optimal_SNR"] for each in detectors])
    likelihood = bilby.gw.GravitationalWaveTransient(detectors, generator)
    assert likelihood.log_likelihood_ratio(TRUTH) == pytest.approx(snr**2 / 2)
    assert likelihood.log_likelihood_ratio(TRUTH | {"omega": 0.9}) < snr**2 / 2 - 1
    assert likelihood.log_likelihood_ratio(TRUTH | {"omega": 0.99}) < -1e100
    assert np.isfinite(likelihood.log_likelihood_ratio(bridge.priors(model, GPS, (150, 400)).sample()))

    strain = {each.name: ws.Strain(each.time_domain_strain, GPS - 6, 2048) for each in detectors}
    psd = {
        each.name: ws.Spectrum(each.frequency_array, each.power_spectral_density_array) for each in detectors
    }
    result = ws.infer(model, time=GPS, strain=strain, psd=psd, f_min=20, mass=(150, 400), samples=1000)
    assert result.best_snr == pytest.approx(snr, abs=0.05)
    assert result.parameters["total_mass"]["lower"] < 250 < result.parameters["total_mass"]["upper"]


def test_the_class_works_as_bilby_pipe_calls_it(black_hole_model, tmp_path):
    black_hole_model.save(tmp_path / "model.h5")
    generator = bridge.WaveformGenerator(
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        parameter_conversion=bilby.gw.conversion.convert_to_lal_binary_black_hole_parameters,
        sampling_frequency=1024,
        duration=4,
        start_time=0,
        waveform_arguments={
            "model": str(tmp_path / "model.h5"),
            "reference_frequency": 20,
            "minimum_frequency": 20,
        },
    )
    source = {
        "total_mass": 150.0,
        "luminosity_distance": 900.0,
        "theta_jn": 1.0,
        "phase": 0.3,
        "mass_ratio": 2.5,
        "spin": 0.2,
    }
    found = pickle.loads(pickle.dumps(generator)).frequency_domain_strain(source | {"ra": 1.0})["cross"]
    np.testing.assert_array_equal(
        found[80:], black_hole_model.polarizations(generator.frequency_array, **source)["cross"][80:]
    )
    assert not found[:80].any()


def test_priors_keep_to_the_hull():
    model = ws.load_model(STORED / "autoencoder.h5")
    drawn = pickle.loads(
        pickle.dumps(bridge.priors(model, GPS, bilby.core.prior.LogUniform(100, 400)))
    ).sample(2000)
    assert (
        model.space.hull_share < 0.95
        and model.space.contains(np.column_stack([drawn["omega1"], drawn["omega2"]])).all()
    )
    assert np.median(drawn["total_mass"]) == pytest.approx(200, rel=0.06)


@pytest.mark.parametrize("extension", ["json", "hdf5"])
def test_a_result_becomes_a_file_that_bilby_opens_and_plots(tmp_path, extension):
    result = ws.load_result(STORED / "result")
    result = replace(result, runs=[{"run": "a"}, {"run": "b"}])
    bridge.to_bilby_result(result, outdir=tmp_path).save_to_file(extension=extension)
    theirs = bilby.read_in_result(tmp_path / f"wavesmith_result.{extension}")
    assert json.loads(theirs.meta_data["wavesmith"]) == result.summary
    assert theirs.log_bayes_factor == result.log_bayes_factor and theirs.meta_data["synthetic"]
    np.testing.assert_allclose(theirs.posterior["omega"], result.posterior["omega"])
    theirs.plot_corner(["omega", "total_mass"], filename=str(tmp_path / "corner.png"), dpi=40)
    assert (tmp_path / "corner.png").stat().st_size > 1000


def test_the_fast_likelihood_is_zero_outside_its_prior():
    result = ws.load_result(STORED / "result")
    likelihood, sample = bridge.Likelihood(STORED / "auto.h5", result), sample_at(result.posterior, 0)
    assert likelihood.log_likelihood(sample) - likelihood.noise_log_likelihood() == pytest.approx(
        sample["log_likelihood_ratio"], abs=0.05
    )
    for changes in ({"total_mass": 1e4}, {"omega": 0.5}, {"geocent_time": GPS + 1}):
        assert likelihood.log_likelihood_ratio(sample | changes) == -np.inf


@pytest.fixture(scope="module")
def black_hole_file(black_hole_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("bilby") / "model.h5"
    black_hole_model.save(path)
    return path


def likelihood_of(kind, model, priors):
    """Of BINARY in no noise. As in a user's script, the generator that injects it is the one that is used."""
    generator = bridge.waveform_generator(model, duration=8, sampling_frequency=512)
    detectors = bilby.gw.detector.InterferometerList(["H1", "L1"])
    detectors.set_strain_data_from_zero_noise(512, 8, GPS - 7)
    detectors.inject_signal(waveform_generator=generator, parameters=BINARY)
    kinds = bilby.gw.likelihood
    if kind == "multiband":
        return kinds.MBGravitationalWaveTransient(detectors, generator, 40, highest_mode=5, priors=priors)
    if kind == "relative":
        return kinds.RelativeBinningGravitationalWaveTransient(detectors, generator, BINARY, epsilon=0.1)
    return kinds.GravitationalWaveTransient(detectors, generator)


def small_run(likelihood, priors, truth, folder, extension):
    """Dynesty over mass and mass ratio, and the result as it comes back from its file."""
    bilby.core.utils.random.seed(0)
    priors.update({name: truth[name] for name in truth if name in set(priors) - {"total_mass", "mass_ratio"}})
    priors.convert_floats_to_delta_functions()
    settings = {"nlive": 40, "sample": "unif", "bound": "multi", "dlogz": 1, "check_point": False, "seed": 0}
    settings |= {"result_class": bilby.gw.result.CBCResult}
    bilby.run_sampler(likelihood, priors, outdir=str(folder), save=extension, use_ratio=True, **settings)
    return bilby.read_in_result(folder / f"label_result.{extension}", result_class=settings["result_class"])


@pytest.mark.parametrize(
    ("kind", "extension"), [("plain", "json"), ("multiband", "hdf5"), ("relative", "json")]
)
def test_a_whole_bilby_run_is_right_and_saves(black_hole_file, tmp_path, kind, extension):
    priors = bridge.priors(black_hole_file, GPS, (125, 135))
    plain, likelihood = (likelihood_of(each, black_hole_file, priors) for each in ("plain", kind))
    assert likelihood.log_likelihood_ratio(BINARY) == pytest.approx(
        plain.log_likelihood_ratio(BINARY), abs=0.05
    )
    result = small_run(likelihood, priors, BINARY, tmp_path, extension)
    for name in ("total_mass", "mass_ratio"):
        assert result.posterior[name].quantile(0.05) < BINARY[name] < result.posterior[name].quantile(0.95)
    assert result.posterior["mass_ratio"].std() < 0.08  # the prior's is 0.19
    for sample in result.posterior.to_dict("records")[::5]:
        assert sample["log_likelihood"] == pytest.approx(plain.log_likelihood_ratio(sample), abs=0.1)

    if kind == "multiband":  # the plot makes the generator again, from what the file holds
        figure = result.plot_interferometer_waveform_posterior(
            plain.interferometers[0], n_samples=3, save=False
        )
        assert len(figure.axes) == 2


def test_a_whole_run_on_the_fast_likelihood_and_the_exported_result(black_hole_model, tmp_path):
    network, truth = injected(black_hole_model, 15, ("H1", "L1"), total_mass=130, mass_ratio=2.5, spin=0.1)
    data = {"time": GPS, "strain": in_time(network), "psd": spectra_of(network.detectors)}
    ours = ws.infer(black_hole_model, **data, mass=(120, 140), samples=500)
    theirs, (lower, upper) = bridge.to_bilby_result(ours), black_hole_model.parameters["mass_ratio"]
    np.testing.assert_allclose(theirs.posterior["mass_ratio"], 1 / ours.posterior["mass_ratio"])
    sample = theirs.posterior.iloc[0].to_dict()
    others = sum(each.ln_prob(sample[name]) for name, each in theirs.priors.items() if name != "mass_ratio")
    assert sample["log_prior"] - others == pytest.approx(-np.log((upper - lower) * sample["mass_ratio"] ** 2))

    likelihood = bridge.Likelihood(black_hole_model, ours)
    for either in (sample, sample_at(ours.posterior, 0)):
        assert likelihood.log_likelihood_ratio(either) == pytest.approx(sample["log_likelihood"], abs=0.05)
    result = small_run(likelihood, bridge.priors_of(black_hole_model, ours), truth, tmp_path, "hdf5")
    assert result.posterior["mass_ratio"].median() == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize(
    ("shape", "share_above"),
    [
        ("uniform", lambda ratio: (3 - ratio) / 1.5),
        ("log-uniform", lambda ratio: np.log(3 / ratio) / np.log(2)),
        (np.exp, lambda ratio: (np.exp(3) - np.exp(ratio)) / (np.exp(3) - np.exp(1.5))),
    ],
)
def test_the_prior_on_bilbys_mass_ratio_holds_the_same_probability(black_hole_model, shape, share_above):
    prior = bridge.priors(black_hole_model, GPS, (100, 200), mass_ratio=(1.5, 3, shape))["mass_ratio"]
    ratios = np.linspace(1.5, 3, 7)
    np.testing.assert_allclose(prior.cdf(1 / ratios), share_above(ratios), atol=1e-4)


def test_only_a_whole_period_is_wrapped():
    space = ParameterSpace.around(["angle"], np.array([[0.0], [3.0]]), {"angle": 2 * np.pi})
    for upper, boundary in ((2 * np.pi, "periodic"), (1.0, None)):
        priors = prior_dict({"angle": Distribution.chosen("angle", (0, upper))}, GPS, space)
        assert priors["angle"].boundary == boundary


def test_the_modes_of_mode_array_add_up_and_a_missing_parameter_is_named(black_hole_model):
    def plus(mode_array, source=BINARY):
        arguments = {"model": black_hole_model, "mode_array": mode_array}
        return bridge.WaveformGenerator(2, 512, 0, arguments).frequency_domain_strain(source)["plus"] * 1e23

    np.testing.assert_allclose(
        plus([[2, 2]]) + plus([[2, 1], [3, -3], [4, 4], [5, 5]]), plus(None), atol=1e-9
    )
    with pytest.raises(ws.InputError, match="needs total_mass"):
        plus(None, {name: value for name, value in BINARY.items() if name != "total_mass"})
