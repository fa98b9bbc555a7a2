"""What the benchmarks share: the real events, and their data as Bilby's detectors."""

import os
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("WAVESMITH_DATA", Path(__file__).parents[2] / "shared" / "data"))
GW190521 = {
    "time": 1242442967.4,
    "strain": {name: DATA / f"events/GW190521/{name}_strain.hdf5" for name in ("H1", "L1", "V1")},
    "psd": {name: DATA / f"events/GW190521/{name}_psd.dat" for name in ("H1", "L1", "V1")},
}
GW150914 = {
    "time": 1126259462.4,
    "strain": {
        name: DATA / f"events/GW150914/{name[0]}-{name}_LOSC_4_V2-1126259446-32.hdf5" for name in ("H1", "L1")
    },
}


def event_options(event):
    words = ["--time", event["time"]]
    for kind in ("strain", "psd"):
        words += [
            word for name, file in event.get(kind, {}).items() for word in (f"--{kind}", f"{name}={file}")
        ]
    return words


def interferometers(network, sampling_frequency=2048):
    """A result's conditioned data as Bilby's detectors."""
    import bilby

    start = network.trigger_gps + 2 - network.duration_s
    frequencies = bilby.core.utils.create_frequency_series(sampling_frequency, network.duration_s)
    bins = np.round(network.frequencies_hz * network.duration_s).astype(int)
    detectors = bilby.gw.detector.InterferometerList(network.detectors)
    for each, strain, psd in zip(detectors, network.strain, network.psd, strict=True):
        data = np.zeros(len(frequencies), complex)
        data[bins] = strain * np.exp(2j * np.pi * network.frequencies_hz * (start - network.trigger_gps))
        each.minimum_frequency, each.maximum_frequency = network.band_hz
        each.set_strain_data_from_frequency_domain_strain(data, sampling_frequency, network.duration_s, start)
        each.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            frequency_array=network.frequencies_hz, psd_array=psd
        )
    return detectors
