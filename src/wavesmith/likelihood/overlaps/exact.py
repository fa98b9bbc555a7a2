"""The likelihood written out plainly, from the model's polarisations: the tables' standard."""

from collections.abc import Mapping

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.detector.geometry import response
from wavesmith.detector.network import Network
from wavesmith.surrogate.model import Source
from wavesmith.waveform.modes import Mode, power

Sample = Mapping[str, float]


def sample_at(columns: Mapping[str, RealArray], index: int) -> dict[str, float]:
    return {name: float(values[index]) for name, values in columns.items()}


def modes_at(source: Source, sample: Sample) -> dict[Mode, ComplexArray]:
    point = np.array([[sample[name] for name in source.space.names]])
    return {mode: rows[0] for mode, rows in source.waveforms(point).items()}


def detector_strain(
    source: Source, network: Network, sample: Sample, modes: dict[Mode, ComplexArray] | None = None
) -> ComplexArray:
    """What each detector records, laid out like `network.strain`. `modes` stand in for the source's own."""
    frequencies, gps = network.frequencies_hz, sample["geocent_time"]
    polarisations = source.spectrum_of(
        modes or modes_at(source, sample),
        frequencies,
        sample["total_mass"],
        sample["luminosity_distance"],
        sample["theta_jn"],
        sample["phase"],
    )
    responses = np.array(
        [response(name, sample["ra"], sample["dec"], sample["psi"], gps) for name in network.detectors]
    )
    delayed = np.exp(-2j * np.pi * np.outer(responses[:, 2] + (gps - network.trigger_gps), frequencies))
    return responses[:, :2] @ polarisations * delayed


def log_likelihood_ratio(source: Source, network: Network, sample: Sample) -> float:
    signal = (detector_strain(source, network, sample) * network.whitener).ravel()
    return float(np.vdot(signal, network.whitened).real - power(signal) / 2)
