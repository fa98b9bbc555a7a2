from dataclasses import replace

import numpy as np
import pytest
from generated import GPS, in_time, injected, spectra_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

import wavesmith as ws
from wavesmith.detector.conditioning.detector_noise import psd_at
from wavesmith.detector.conditioning.pipeline import condition_network
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.geometry import response
from wavesmith.inference.simulation import model_spectra, silent_network, with_noise
from wavesmith.waveform.modes import power

SEGMENT, RATE = Segment(4.0, 2.0, 1.0), 2048
H1 = spectra_of(["H1"])


def noise(seed=0):
    return in_time(with_noise(silent_network(H1, GPS, 16.0, f_max_hz=1000.0), np.random.default_rng(seed)))[
        "H1"
    ]


def long_noise(seed=0):
    return ws.Strain(np.concatenate([noise(2 * seed).samples, noise(2 * seed + 1).samples]), GPS - 16, RATE)


def burst(strain, gps, height=1e-21):
    times = strain.start_gps - gps + np.arange(len(strain.samples)) / strain.rate_hz
    return height * np.exp(-((times / 0.02) ** 2)) * np.cos(2 * np.pi * 70 * times)


def with_samples(strain, samples):
    return replace(strain, samples=samples)


def test_the_estimated_psd_is_unbiased_and_smooth():
    network = condition_network({"H1": long_noise()}, {}, GPS, SEGMENT, 30.0, 400.0)
    ratio = psd_at(H1["H1"], network.frequencies_hz) / network.psd[0]
    assert ratio.mean() == pytest.approx(1, abs=0.04) and ratio.std() < 0.15


def test_neither_a_loud_signal_nor_a_glitch_moves_the_psd():
    quiet = long_noise()
    loud = with_samples(quiet, quiet.samples + burst(quiet, GPS, 1e-19))
    glitchy = with_samples(quiet, quiet.samples + burst(quiet, GPS + 9, 1e-19))
    first, second, third = (
        condition_network({"H1": each}, {}, GPS, SEGMENT, 50.0, 100.0).psd for each in (quiet, loud, glitchy)
    )
    np.testing.assert_allclose(second, first, rtol=1e-9)
    assert np.mean(third / first) == pytest.approx(1, abs=0.08)


def test_a_line_stays_in_the_psd():
    quiet = long_noise()
    humming = with_samples(
        quiet, quiet.samples + 1e-22 * np.sin(2 * np.pi * 60.1 * np.arange(len(quiet.samples)) / RATE)
    )
    network = condition_network({"H1": humming}, {}, GPS, SEGMENT, 55.0, 65.0)
    assert (np.abs(network.whitened) ** 2).max() < 15


@given(st.floats(-0.5, 0.5), st.sampled_from([1024, 4096, 3000]), st.sampled_from([0.2, 1.0]))
def test_a_burst_has_its_analytic_spectrum_at_any_rate_start_and_roll_off(offset, rate, roll_off):
    strain = ws.Strain(np.zeros(12 * rate), GPS - 6 + offset, rate)
    network = condition_network(
        {"H1": with_samples(strain, burst(strain, GPS + 0.03))},
        H1,
        GPS,
        Segment(4.0, 2.0, roll_off),
        20.0,
        200.0,
    )
    f = network.frequencies_hz
    expected = (
        1e-21
        * 0.01
        * np.sqrt(np.pi)
        * np.exp(-((np.pi * 0.02 * (f - 70)) ** 2) - 2j * np.pi * f * ((GPS + 0.03) - GPS))
    )
    np.testing.assert_allclose(network.strain[0], expected, atol=1e-3 * np.abs(expected).max())
    assert power(network.whitened[0]) == pytest.approx(
        np.sum(np.abs(expected) ** 2 / psd_at(H1["H1"], f)), rel=1e-4
    )


def test_a_signal_peaks_at_its_gps_time_plus_each_delay(model):
    network, truth = injected(model, 50, omega=0.82, theta_jn=0.0, total_mass=150.0)
    for name, strain in zip(network.detectors, network.strain, strict=True):
        times = np.linspace(-0.05, 0.07, 1201)
        envelope = np.abs(
            np.exp(2j * np.pi * np.outer(times, network.frequencies_hz))
            @ (strain * network.frequencies_hz**2)
        )
        expected = truth["geocent_time"] - GPS + response(name, truth["ra"], truth["dec"], 0.0, GPS)[2]
        assert times[envelope.argmax()] == pytest.approx(expected, abs=1.5e-3)


def test_different_rates_in_one_network_give_the_same_result(model):
    network, _ = injected(model, 14, ("H1", "L1"), omega=0.86)
    strains = in_time(network)
    mixed = strains | {
        "L1": replace(
            strains["L1"],
            samples=resample_poly(strains["L1"].samples, 2, 1, window=("kaiser", 12)),
            rate_hz=4096,
        )
    }
    first, second = (
        ws.infer(
            model, time=GPS, strain=each, psd=spectra_of(network.detectors), mass=(150, 400), samples=1000
        )
        for each in (strains, mixed)
    )
    assert first.log_bayes_factor == pytest.approx(second.log_bayes_factor, abs=0.08)


@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_a_gap_at_the_trigger_is_refused_with_its_gps_span(value):
    strain = long_noise()
    strain.samples[15 * RATE : 16 * RATE] = value
    with pytest.raises(ws.InputError, match=f"H1: .* missing or zero from GPS {GPS - 1:.3f} to {GPS:.3f}"):
        condition_network({"H1": strain}, {}, GPS, SEGMENT)


def test_a_detector_that_was_off_is_refused_even_with_a_psd():
    strain = long_noise()
    strain.samples[: 17 * RATE] = 0
    with pytest.raises(ws.InputError, match="zero from GPS"):
        condition_network({"H1": strain}, H1, GPS, SEGMENT)


def test_data_that_cannot_serve_are_refused(model):
    strain, curve = long_noise(), model_spectra()["H1"]
    short = ws.Spectrum(curve.frequencies_hz[:900], curve.density[:900])
    cases = {
        "the strain runs from GPS": {"time": GPS + 100},
        "covers 10 to 112.375 Hz": {"psd": {"H1": short}},
        "covers 10 to 1024 Hz, which is not the whole band": {"psd": H1, "f_min": 5},
        "Nyquist": {"f_max": 1500},
        "times the power that its PSD says": {
            "psd": {"H1": ws.Spectrum(curve.frequencies_hz, curve.density / 1e4)}
        },
        "too little strain": {
            "strain": {"H1": ws.Strain(strain.samples[13 * RATE : 20 * RATE], GPS - 3, RATE)}
        },
        "names L1, for which there is no strain": {"psd": {"L1": curve}},
        "no detector 'X9'": {"strain": {"X9": strain}},
        "the same strain": {"strain": {"H1": strain, "L1": strain}},
        "rising range": {"mass": (400, 150)},
        "inside the trained range": {"priors": {"omega": (0.7, 0.9)}},
        "either --event": {"time": None},
        "over the limit": {"mass": (1, 1e9)},
    }
    for message, changes in cases.items():
        with pytest.raises(ws.InputError, match=message):
            ws.infer(model, **{"time": GPS, "strain": {"H1": strain}} | changes)


def test_an_asd_array_is_the_same_as_its_psd(model):
    network, _ = injected(model, 12, ("H1",), omega=0.86)
    curve = H1["H1"]
    first, second = (
        ws.infer(
            model,
            time=GPS,
            strain=in_time(network),
            psd={"H1": ws.Spectrum(curve.frequencies_hz, values)},
            mass=(150, 400),
            samples=200,
        )
        for values in (curve.density, np.sqrt(curve.density))
    )
    np.testing.assert_allclose(first.network.psd, second.network.psd)


def test_a_long_signal_without_noise_may_end_in_zeros():
    strain = ws.Strain(np.zeros(8 * RATE), GPS - 4, RATE)
    times = np.arange(8 * RATE) / RATE - 4
    chirp = 1e-22 * np.cos(2 * np.pi * 40 * times + 8 * times**2) * np.clip(-times / 0.05, 0, 1) ** 3
    assert power(condition_network({"H1": with_samples(strain, chirp)}, H1, GPS, SEGMENT).whitened[0]) > 25
