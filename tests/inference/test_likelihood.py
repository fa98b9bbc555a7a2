"""The likelihood against Bilby's, and against the Proca paper's in psi4."""

import lal
import numpy as np
import pytest
from generated import GPS, SOURCE, analysed, catalog_of, fit_all, head_on, in_time, injected, spectra_of
from scipy.interpolate import CubicSpline
from scipy.signal import windows

import wavesmith as ws
from wavesmith.detector.geometry import response
from wavesmith.likelihood.overlaps.exact import log_likelihood_ratio, sample_at

bilby = pytest.importorskip("bilby")
from wavesmith.interop import bilby as bridge  # noqa: E402


def bilby_likelihood(model, result, strain, psd):
    """Bilby conditions the raw series itself; only the settings and the lines come from the result."""
    settings, detectors = result.settings, bilby.gw.detector.InterferometerList(result.settings["detectors"])
    for detector in detectors:
        series = strain[detector.name]
        first = round((settings["time"] + 2 - settings["duration"] - series.start_gps) * series.rate_hz)
        samples = series.samples[first : first + round(settings["duration"] * series.rate_hz)]
        spectrum, _ = bilby.core.utils.nfft(
            samples * windows.tukey(len(samples), 2 / settings["duration"]), series.rate_hz
        )
        start = series.start_gps + first / series.rate_hz
        detector.set_strain_data_from_frequency_domain_strain(
            spectrum, series.rate_hz, settings["duration"], start
        )
        detector.minimum_frequency, detector.maximum_frequency = settings["f_min"], settings["f_max"]
        given, network = psd[detector.name], result.network
        density = np.interp(network.frequencies_hz, given.frequencies_hz, np.minimum(given.density, 1.0))
        lines = np.isinf(network.psd[network.detectors.index(detector.name)])
        assert lines.mean() < 0.05
        detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            frequency_array=network.frequencies_hz, psd_array=np.where(lines, 1.0, density)
        )
    generator = bridge.waveform_generator(model, settings["duration"], series.rate_hz, start)
    return bilby.gw.GravitationalWaveTransient(detectors, generator)


def worst_difference(likelihood, result, count=100):
    samples = (sample_at(result.posterior, index) for index in range(count))
    return max(
        abs(likelihood.log_likelihood_ratio(sample) - sample["log_likelihood_ratio"]) for sample in samples
    )


@pytest.mark.parametrize("name", ["model", "sxs_model"])
def test_agrees_with_bilby_on_gw190521(request, name, gw190521):
    from wavesmith.detector.files.psd import read_psd
    from wavesmith.detector.files.strain import read_strain

    model = request.getfixturevalue(name)
    result = ws.infer(model, **gw190521, mass=(150, 400))
    strain = {name: read_strain(file, name) for name, file in gw190521["strain"].items()}
    psd = {name: read_psd(file, name) for name, file in gw190521["psd"].items()}
    assert worst_difference(bilby_likelihood(model, result, strain, psd), result) < 0.05
    assert worst_difference(bridge.Likelihood(model, result), result) < 0.05


@pytest.mark.parametrize("snr", [12, 100])
def test_agrees_with_bilby_with_odd_modes_and_two_parameters(black_hole_model, snr):
    network, _ = injected(black_hole_model, snr, total_mass=160.0, mass_ratio=2.7, spin=0.1)
    strain, psd = in_time(network), spectra_of(network.detectors)
    result = ws.infer(
        black_hole_model, time=GPS, strain=strain, psd=psd, mass=(100, 250), f_min=20, f_max=400, samples=500
    )
    assert (
        result.converged
        and worst_difference(bilby_likelihood(black_hole_model, result, strain, psd), result) < 0.05
    )


def test_tables_hold_when_both_signs_of_m_are_fitted():
    def lopsided(omega):
        modes = head_on(omega)
        return {
            (2, 2): modes[2, 2],
            (2, -2): 0.7j * np.roll(modes[2, 2], 9).conj(),
            (3, -1): 0.4 * modes[2, 0],
            (3, 1): 0.3j * modes[2, 2],
        }

    model = fit_all(catalog_of(lopsided, np.linspace(0.8, 0.93, 10)))
    network, _ = injected(model, 30, noise_seed=1, omega=0.86)
    samples = analysed(model, network, samples=300).samples
    exact = [log_likelihood_ratio(model, network, sample_at(samples, index)) for index in range(100)]
    np.testing.assert_allclose(samples["log_likelihood_ratio"][:100], exact, atol=0.05)


def test_equals_the_papers_likelihood_in_psi4():
    model = fit_all(catalog_of(head_on, np.linspace(0.8, 0.93, 12)), "svd")
    network, truth = injected(model, 20, ("H1", "L1"), noise_seed=3, omega=0.88)
    sample = truth | {"total_mass": 247.0, "phase": 1.05}
    rate, mass_s = 4096, sample["total_mass"] * lal.MTSUN_SI
    size = int(network.duration_s * rate)
    bins = np.round(network.frequencies_hz * network.duration_s).astype(int)
    x = 2 * np.pi * network.frequencies_hz / rate
    psi4 = sum(
        series * lal.SpinWeightedSphericalHarmonic(sample["theta_jn"], np.pi / 2 - sample["phase"], -2, *mode)
        for mode, series in model.modes(omega=sample["omega"]).items()
    ) * (lal.C_SI / (mass_s * sample["luminosity_distance"] * 1e6 * lal.PC_SI))

    total = 0.0
    for name, strain, psd in zip(network.detectors, network.strain, network.psd, strict=True):
        spectrum = np.zeros(size // 2 + 1, complex)
        spectrum[bins] = strain
        data = np.fft.irfft(spectrum) * rate
        second_difference = (np.roll(data, 1) - 2 * data + np.roll(data, -1)) * rate**2
        plus, cross, delay = response(
            name, sample["ra"], sample["dec"], sample["psi"], sample["geocent_time"]
        )
        times = np.fft.fftfreq(size, rate / size) - (SOURCE["geocent_time"] - GPS) - delay
        template = np.nan_to_num(
            CubicSpline(model.times * mass_s, plus * psi4.real - cross * psi4.imag, extrapolate=False)(times)
        )
        template = np.fft.rfft(template)[bins] / rate * 2 * (1 - np.cos(x)) / x**2
        observed, psd_psi4 = (
            np.fft.rfft(second_difference)[bins] / rate,
            psd * (2 - 2 * np.cos(x)) ** 2 * rate**4,
        )
        total += (
            4 / network.duration_s * np.sum(((observed - template / 2) * template.conj()).real / psd_psi4)
        )
    assert total > 150 and log_likelihood_ratio(model, network, sample) == pytest.approx(total, abs=0.01)
