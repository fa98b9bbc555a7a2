"""The likelihood written out plainly, from any source's polarisations: the standard for the faster ways.

`<a|b> = (4 / T) Re sum_f a(f) conj(b(f)) / S(f)`, for a segment of length T (Finn, gr-qc/9209010).
"""

from collections.abc import Mapping

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.detector.geometry import response
from wavesmith.detector.network import Network
from wavesmith.sources.source import Source
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.modes import Mode, power

Sample = Mapping[str, float]

_SEEN_AS = ("total_mass", "luminosity_distance", "theta_jn", "phase")


def sample_at(columns: Mapping[str, RealArray], index: int) -> dict[str, float]:
    return {name: float(values[index]) for name, values in columns.items()}


def modes_at(family: WaveformFamily, sample: Sample) -> dict[Mode, ComplexArray]:
    point = np.array([[sample[name] for name in family.space.names]])
    return {mode: rows[0] for mode, rows in family.waveforms(point).items()}


def detector_strain(source: Source, network: Network, sample: Sample) -> ComplexArray:
    """What each detector records, laid out like `network.strain`."""
    given = {name: sample[name] for name in (*_SEEN_AS, *source.space.names)}
    strain = source.polarizations(network.frequencies_hz, **given)
    return _projected(np.array([strain["plus"], strain["cross"]]), network, sample)


def strain_of_modes(
    family: WaveformFamily, network: Network, sample: Sample, modes: dict[Mode, ComplexArray]
) -> ComplexArray:
    """The same, with `modes` in place of the family's own."""
    seen_as = (sample[name] for name in _SEEN_AS)
    return _projected(family.spectrum_of(modes, network.frequencies_hz, *seen_as), network, sample)


def log_likelihood_ratio(source: Source, network: Network, sample: Sample) -> float:
    signal = (detector_strain(source, network, sample) * network.whitener).ravel()
    return float(np.vdot(signal, network.whitened).real - power(signal) / 2)


def _projected(polarisations: ComplexArray, network: Network, sample: Sample) -> ComplexArray:
    """`(F+ h+ + Fx hx) exp(-2 pi i f t)`, with t the arrival time from the trigger."""
    gps = sample["geocent_time"]
    responses = np.array(
        [response(name, sample["ra"], sample["dec"], sample["psi"], gps) for name in network.detectors]
    )
    arrivals_s = responses[:, 2] + (gps - network.trigger_gps)
    return (
        responses[:, :2] @ polarisations * np.exp(-2j * np.pi * np.outer(arrivals_s, network.frequencies_hz))
    )
