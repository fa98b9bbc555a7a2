from dataclasses import replace

import numpy as np
import pytest
from astropy import constants
from astropy.cosmology import Planck15
from generated import GPS, catalog_of, fit_all, head_on, in_time, injected, spectra_of

import wavesmith as ws
from wavesmith._util.parallel import thread_count
from wavesmith.catalog.standin.families import adm_mass
from wavesmith.inference.simulation import inject
from wavesmith.sources.single_run import source_of


@pytest.fixture(scope="module")
def signal(model):
    """The keywords of `ws.infer` for a signal without noise."""
    network, _ = injected(model, 16, ("H1", "L1"), omega=0.87)
    return {"time": GPS, "strain": in_time(network), "psd": spectra_of(network.detectors), "mass": (150, 400)}


@pytest.fixture(scope="module")
def result(model, signal):
    return ws.infer(model, **signal)


@pytest.fixture(scope="module")
def black_holes_in_gw150914(sxs_model, gw150914):
    return ws.infer(sxs_model, **gw150914)


def test_gw150914_is_measured_with_no_setting(black_holes_in_gw150914):
    result = black_holes_in_gw150914
    assert 68 < result.parameters["total_mass"]["median"] < 76
    assert 300 < result.parameters["luminosity_distance"]["median"] < 700
    assert result.best_snr > 22.5 and result.converged and not result.synthetic
    assert result.surrogate_accuracy["accurate_enough"]


def test_the_band_is_raised_to_where_the_model_is_trusted(black_holes_in_gw150914, sxs_model, gw150914):
    result = black_holes_in_gw150914
    trusted_hz = sxs_model.lowest_trusted_mf / (result.parameters["total_mass"]["lower"] * 4.9255e-6)
    assert trusted_hz <= result.settings["f_min"] < trusted_hz + 4
    assert any("was raised" in remark for remark in result.remarks)
    given = ws.infer(sxs_model, **gw150914, f_min=20, mass=(60, 90), samples=300)
    assert given.settings["f_min"] == 20 and any("as given" in remark for remark in given.remarks)


def test_black_holes_are_heard_in_gw190521(sxs_model, gw190521):
    result = ws.infer(sxs_model, **gw190521, samples=1000)
    assert 13 < result.best_snr < 14.2  # the reference, with each detector free, is 13.85
    assert result.parameters["total_mass"]["lower"] < 261 < result.parameters["total_mass"]["upper"]


def test_the_source_frame_and_the_boson_mass(result):
    samples = {name: values[:50] for name, values in result.posterior.items()}
    np.testing.assert_allclose(
        Planck15.luminosity_distance(samples["redshift"]).value, samples["luminosity_distance"], rtol=1e-4
    )
    np.testing.assert_allclose(
        samples["total_mass_source"] * (1 + samples["redshift"]), samples["total_mass"]
    )
    unit_ev = (constants.hbar * constants.c**3 / constants.GM_sun).to_value("eV")
    np.testing.assert_allclose(
        samples["boson_mass_ev"],
        unit_ev * adm_mass(samples["omega"]) / samples["total_mass_source"],
        rtol=1e-5,
    )
    assert result.synthetic


def test_the_seed_decides_the_result_and_the_cores_do_not(model, signal, result, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1" if thread_count() > 1 else "2")
    again, other = ws.infer(model, **signal), ws.infer(model, **signal, seed=1)
    assert again.log_bayes_factor == result.log_bayes_factor != other.log_bayes_factor
    assert all(np.array_equal(values, again.posterior[name]) for name, values in result.posterior.items())


def test_leaning_on_a_prior_is_said(model, signal, result):
    assert not any("total_mass leans" in remark for remark in result.remarks)
    squeezed = ws.infer(model, **signal | {"mass": (150, 225)}, samples=500)
    assert (
        "The posterior of total_mass leans on the upper edge of its prior, 225. Widen --mass."
        in squeezed.remarks
    )


def test_a_users_prior_reweighs_the_posterior(model, signal, result):
    tilted = ws.infer(model, **signal, priors={"omega": (0.8, 0.93, lambda omega: omega - 0.8)})
    weights = 2 * (result.posterior["omega"] - 0.8) / 0.13
    assert tilted.log_bayes_factor - result.log_bayes_factor == pytest.approx(
        np.log(weights.mean()), abs=0.05
    )
    assert tilted.posterior["omega"].mean() == pytest.approx(
        np.average(result.posterior["omega"], weights=weights), abs=0.002
    )


def test_a_rough_surrogate_is_called_out_for_a_loud_signal():
    rough = fit_all(catalog_of(head_on, np.linspace(0.8, 0.93, 5)), "svd")
    verdicts = []
    for snr in (6, 80):
        network, _ = injected(rough, snr, ("H1",), omega=0.86)
        found = ws.infer(
            rough,
            time=GPS,
            strain=in_time(network),
            psd=spectra_of(["H1"]),
            mass=(200, 300),
            distance=(10, 1000),
            samples=200,
        )
        verdicts.append(found.surrogate_accuracy["accurate_enough"])
    assert verdicts == [True, False]


def test_a_glitch_in_one_detector_does_not_hide_the_signal(model):
    network, truth = injected(model, 25, ("H1", "L1"), omega=0.86, total_mass=170.0)
    glitch, _ = inject(model, network, truth | {"total_mass": 600.0, "geocent_time": GPS - 0.07}, 45)
    mixed = replace(network, strain=np.array([glitch.strain[0], network.strain[1]]))
    options = {"time": GPS, "strain": in_time(mixed), "psd": spectra_of(["H1", "L1"]), "samples": 1000}
    whole, light, heavy = (
        ws.infer(model, **options, mass=span).log_bayes_factor
        for span in ((100, 800), (100, 300), (300, 800))
    )
    assert whole == pytest.approx(np.logaddexp(light + np.log(2 / 7), heavy + np.log(5 / 7)), abs=0.15)


def test_the_simulations_themselves_give_the_surrogates_evidence(stand_in, result):
    direct = ws.infer(stand_in.without(*stand_in.names[1::2]), like=result)
    assert direct.log_bayes_factor == pytest.approx(result.log_bayes_factor, abs=0.2)
    assert direct.parameters["omega"]["median"] == pytest.approx(
        result.parameters["omega"]["median"], abs=0.005
    )
    assert sum(run["prior_weight"] for run in direct.runs) == pytest.approx(1)
    assert direct.runs[0]["prior_weight"] == pytest.approx(direct.runs[5]["prior_weight"] / 2, rel=0.01)
    assert (
        abs(ws.bayes_factor(result, direct).log_bayes_factor) < 0.2
        and direct.synthetic
        and direct.effective_samples > 4500
    )


def test_one_run_recovers_itself(stand_in):
    run = stand_in["eco20"]
    network, _ = injected(source_of(run), 20, ("H1", "L1"))
    found = ws.infer(run, time=GPS, strain=in_time(network), psd=spectra_of(["H1", "L1"]), samples=500)
    assert found.best_snr == pytest.approx(20, abs=0.1)
    assert found.parameters["total_mass"]["lower"] < 250 < found.parameters["total_mass"]["upper"]


def test_boson_stars_are_tried_on_gw150914(data, gw150914, black_holes_in_gw150914):
    result = ws.infer(data / "catalogs/boson-stars", **gw150914, samples=1000)
    assert len(result.runs) == 5 and result.converged
    assert 15 < result.best_snr < black_holes_in_gw150914.best_snr + 1


def test_results_on_other_data_are_not_compared(model, signal, result):
    for changes, difference in (
        ({"f_min": 30}, "their bands"),
        ({"psd": {"H1": spectra_of(["L1"])["L1"], "L1": signal["psd"]["L1"]}}, "their PSDs"),
    ):
        other = ws.infer(model, **signal | changes, samples=200)
        with pytest.raises(ws.InputError, match=f"differ in {difference}.* --like "):
            ws.bayes_factor(result, other)
    wider = ws.infer(model, like=result, mass=(150, 650), samples=1000)
    comparison = ws.bayes_factor(result, wider)
    assert (
        comparison.log_bayes_factor == pytest.approx(np.log(2), abs=0.08)
        and "total_mass differ" in comparison.remarks[0]
    )


def test_off_source_stretches_show_noise_alone(model, gw190521):
    result = ws.infer(model, **gw190521, mass=(150, 400), samples=500, off_source=4)
    assert all(
        abs(each["time"] - gw190521["time"]) >= result.settings["duration"] for each in result.off_source
    )
    assert (
        len(result.off_source) == 4
        and max(each["log_bayes_factor"] for each in result.off_source) < 3 < 60 < result.log_bayes_factor
    )
