"""Synthetic detector data: model noise curves, Gaussian noise, and signals placed in it."""

from collections.abc import Mapping
from dataclasses import replace

import lal
import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith.detector.conditioning.detector_noise import psd_at
from wavesmith.detector.conditioning.pipeline import HIGHEST_HZ, LOWEST_HZ, band_frequencies
from wavesmith.detector.files.psd import Spectrum
from wavesmith.detector.files.strain import Strain
from wavesmith.detector.network import Network
from wavesmith.likelihood.overlaps.exact import Sample, detector_strain
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.modes import power

MODEL_CURVES = {
    "H1": "aLIGOaLIGOO3LowT1800545",
    "L1": "aLIGOaLIGO140MpcT1800545",
    "V1": "AdVO3LowT1800545",
}


def model_spectra() -> dict[str, Spectrum]:
    """LAL's curves for sensitivities like those of the third observing run."""
    import lalsimulation

    spectra = {}
    for name, curve in MODEL_CURVES.items():
        step_hz = 0.125
        series = lal.CreateREAL8FrequencySeries(
            name, 0, 0, step_hz, lal.SecondUnit, int(HIGHEST_HZ / step_hz) + 2
        )
        getattr(lalsimulation, f"SimNoisePSD{curve}")(series, LOWEST_HZ)
        density = series.data.data
        spectra[name] = Spectrum(step_hz * np.arange(len(density)), np.where(density > 0, density, np.inf))
    return spectra


def silent_network(
    spectra: Mapping[str, Spectrum],
    trigger_gps: float,
    duration_s: float,
    f_min_hz: float | None = None,
    f_max_hz: float | None = None,
) -> Network:
    frequencies = band_frequencies(spectra, duration_s, np.inf, f_min_hz, f_max_hz)
    names = tuple(sorted(spectra))
    psd = np.array([psd_at(spectra[name], frequencies) for name in names])
    return Network(
        names, trigger_gps, duration_s, frequencies, np.zeros(psd.shape, complex), psd, synthetic=True
    )


def with_noise(network: Network, random: np.random.Generator) -> Network:
    white = random.standard_normal((*network.psd.shape, 2)).view(complex)[..., 0]
    return with_added(network, network.unwhitened(white))


def with_added(network: Network, strain: ComplexArray) -> Network:
    return replace(network, strain=network.strain + strain, synthetic=True)


def as_strains(network: Network, rate_hz: int, after_trigger_s: float) -> dict[str, Strain]:
    """The data in time, over one whole segment that ends `after_trigger_s` past the trigger."""
    size, before_s = round(network.duration_s * rate_hz), network.duration_s - after_trigger_s
    spectra = np.zeros((len(network.detectors), size // 2 + 1), complex)
    spectra[:, network.bins] = network.strain
    series = np.roll(np.fft.irfft(spectra) * rate_hz, round(before_s * rate_hz), axis=1)
    return {
        name: Strain(samples, network.trigger_gps - before_s, rate_hz, synthetic=True)
        for name, samples in zip(network.detectors, series, strict=True)
    }


def inject(
    source: WaveformFamily, network: Network, sample: Sample, snr: float | None = None
) -> tuple[Network, dict[str, float]]:
    """The data with the signal, and its parameters. `snr`, in the network, sets the distance."""
    truth = dict(sample)
    if snr is not None:
        at_one_mpc = detector_strain(source, network, truth | {"luminosity_distance": 1.0})
        truth["luminosity_distance"] = float(np.sqrt(power(at_one_mpc * network.whitener).sum()) / snr)
    return with_added(network, detector_strain(source, network, truth)), truth
