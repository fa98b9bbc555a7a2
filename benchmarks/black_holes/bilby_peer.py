"""Bilby's own likelihood and waveforms, on strain and PSD files that wavesmith has not touched."""

import bilby
import numpy as np
from gwpy.timeseries import TimeSeries
from scipy.signal import windows

bilby.core.utils.logger.setLevel("ERROR")


def detectors_from_files(event, settings):
    detectors, duration = bilby.gw.detector.InterferometerList(settings["detectors"]), settings["duration"]
    for detector in detectors:
        series = TimeSeries.read(event["strain"][detector.name], format="hdf5")
        rate, zero = series.sample_rate.value, series.t0.value
        first = round((settings["time"] + 2 - duration - zero) * rate)
        samples = series.value[first : first + round(duration * rate)]
        spectrum, frequencies = bilby.core.utils.nfft(
            samples * windows.tukey(len(samples), 2 / duration), rate
        )
        kept = 2048
        detector.set_strain_data_from_frequency_domain_strain(
            spectrum[frequencies <= kept / 2], kept, duration, zero + first / rate
        )
        detector.minimum_frequency, detector.maximum_frequency = settings["f_min"], settings["f_max"]
        detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            psd_file=str(event["psd"][detector.name])
        )
    return detectors


def generator(settings, sampling_frequency=2048, multibanding=True):
    """LAL by default interpolates IMRPhenomXPHM between a few frequencies, which it calls multibanding."""
    exact = {} if multibanding else {"PhenomXHMThresholdMband": 0, "PhenomXPHMThresholdMband": 0}
    return bilby.gw.WaveformGenerator(
        settings["duration"],
        sampling_frequency,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        waveform_arguments={
            "waveform_approximant": settings["model"],
            "reference_frequency": settings["f_ref"],
            "minimum_frequency": settings["f_min"],
            "maximum_frequency": settings["f_max"] if settings["model"].startswith("IMRPhenomX") else 1024,
            **exact,
        },
    )


def differences(detectors, result, count, multibanding):
    """Bilby's ln L less the result's, with the posterior's columns as they stand."""
    likelihood = bilby.gw.GravitationalWaveTransient(
        detectors, generator(result.settings, multibanding=multibanding)
    )
    rows = ({name: float(values[row]) for name, values in result.posterior.items()} for row in range(count))
    return np.array([likelihood.log_likelihood_ratio(row) - row["log_likelihood_ratio"] for row in rows])
