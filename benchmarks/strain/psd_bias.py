"""The estimated PSD over the true one, in Gaussian noise at any rate, native or upsampled."""

from dataclasses import replace

import numpy as np
from scipy.signal import resample

from benchmarks.strain.sources import gaussian_noise
from wavesmith.detector.conditioning.detector_noise import psd_at
from wavesmith.detector.conditioning.pipeline import condition_network
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.inference.simulation import model_spectra

RATES_HZ = ((512, 512), (880, 880), (1024, 1024), (4096, 4096), (16384, 16384), (1024, 4096), (2048, 16384))


def psd_ratio(made_hz, held_hz, duration_s, seed):
    """Its mean from 25 to 200 Hz, where signals are heard."""
    spectrum, gps = model_spectra()["H1"], 1e9
    noise = gaussian_noise(
        spectrum, gps - duration_s / 2, duration_s, made_hz, np.random.default_rng([3, seed])
    )
    held = replace(noise, samples=resample(noise.samples, duration_s * held_hz), rate_hz=held_hz)
    network = condition_network({"H1": held}, {}, gps, Segment(4.0, 2.0, 1.0))
    heard = (network.frequencies_hz > 25) & (network.frequencies_hz < 200)
    return float(np.mean((network.psd[0] / psd_at(spectrum, network.frequencies_hz))[heard]))
