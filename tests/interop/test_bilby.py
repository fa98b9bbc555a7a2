import pickle
from pathlib import Path

import numpy as np
import pytest
from generated import GPS, SOURCE

import wavesmith as ws
from wavesmith.inference.exact import sample_at

bilby = pytest.importorskip("bilby")
from wavesmith.interop import bilby as bridge  # noqa: E402

STORED = Path(__file__).parents[1] / "stored" / "format-1"
TRUTH = SOURCE | {"luminosity_distance": 400.0, "omega": 0.87}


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


def test_a_result_becomes_a_file_that_bilby_opens_and_plots(tmp_path):
    result = ws.load_result(STORED / "result")
    bridge.to_bilby_result(result, outdir=tmp_path).save_to_file()
    theirs = bilby.read_in_result(tmp_path / "wavesmith_result.json")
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
