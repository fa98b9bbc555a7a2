"""The models, the real strain and the simulated signals that the sweeps share."""

import csv
from functools import cache

import lal
import lalsimulation
import numpy as np

import wavesmith as ws
from benchmarks.common import DATA
from wavesmith.detector.files.strain import read_strain
from wavesmith.detector.geometry import response
from wavesmith.detector.network import Network
from wavesmith.likelihood.overlaps.exact import detector_strain

EVENTS = DATA / "events"


def table(name):
    with (EVENTS / name).open() as file:
        return list(csv.DictReader(file))


@cache
def real_strain(event):
    files = sorted((EVENTS / event).glob("??.hdf5"))
    return {file.stem: read_strain(file, file.stem) for file in files}


def quiet_times(count):
    """Pairs of an event and a time in its files, 3 s or more apart and 6 s or more from the event.

    Nothing is screened out: the transients are among them. GW190720 is left out, for want of Virgo's data.
    """
    times = []
    for row in table("index.csv"):
        strain = next(iter(real_strain(row["event"]).values()))
        seconds = np.arange(4.5, len(strain.samples) / strain.rate_hz - 4.5, 3.0)
        times += [
            (row["event"], float(gps))
            for gps in strain.start_gps + seconds
            if abs(gps - float(row["trigger_gps"])) >= 6 and row["event"] != "GW190720_000836"
        ]
    return [times[index] for index in np.random.default_rng(0).permutation(len(times))[:count]]


def random_view(random, gps):
    return {
        "theta_jn": np.arccos(random.uniform(-1, 1)),
        "phase": random.uniform(0, 2 * np.pi),
        "psi": random.uniform(0, np.pi),
        "ra": random.uniform(0, 2 * np.pi),
        "dec": np.arcsin(random.uniform(-1, 1)),
        "geocent_time": gps,
        "luminosity_distance": 1000.0,
    }


def random_source(kind, random, gps):
    if kind == "head-on":
        own = {"total_mass": random.uniform(150, 400), "omega": random.uniform(0.805, 0.925)}
    else:
        own = {"total_mass": 40 * 6 ** random.random(), "mass_ratio": random.uniform(1, 4)}
    return own | random_view(random, gps)


def signal_in(name, like, source, head_on):
    """The samples that `source` adds to the strain `like`. Black holes come from LAL's IMRPhenomT."""
    size, rate_hz, gps = len(like.samples), like.rate_hz, source["geocent_time"]
    frequencies = np.fft.rfftfreq(size, 1 / rate_hz)
    if "omega" in source:
        band = (frequencies > 4) & (frequencies < 450)
        network = Network((name,), like.start_gps, size / rate_hz, frequencies[band], None, None)
        spectrum = np.zeros(len(frequencies), complex)
        spectrum[band] = detector_strain(head_on, network, source)[0]
        edges = np.clip((frequencies - 4) / 5, 0, 1) * np.clip((450 - frequencies) / 30, 0, 1)
        return np.fft.irfft(spectrum * np.sin(np.pi / 2 * edges) ** 2, size) * rate_hz
    lighter_kg = source["total_mass"] / (1 + source["mass_ratio"]) * lal.MSUN_SI
    plus, cross = lalsimulation.SimInspiralTD(
        *(lighter_kg * source["mass_ratio"], lighter_kg, *[0.0] * 6, 1e9 * lal.PC_SI),
        *(source["theta_jn"], source["phase"], 0.0, 0.0, 0.0, 1 / rate_hz),
        *[min(15.0, 1500 / source["total_mass"])] * 2,
        *(lal.CreateDict(), lalsimulation.IMRPhenomT),
    )
    to_plus, to_cross, delay_s = response(name, source["ra"], source["dec"], source["psi"], gps)
    start_s = float(plus.epoch) + (gps - like.start_gps) + delay_s
    series = (to_plus * plus.data.data + to_cross * cross.data.data)[max(round(-start_s * rate_hz), 0) :]
    start_s += (plus.data.length - len(series)) / rate_hz
    return np.fft.irfft(np.fft.rfft(series, size) * np.exp(-2j * np.pi * frequencies * start_s), size)


def optimal_snr(samples, rate_hz, spectrum):
    frequencies = np.fft.rfftfreq(len(samples), 1 / rate_hz)
    band = (frequencies >= max(spectrum.frequencies_hz[0], 10)) & (frequencies < 400)
    psd = np.interp(frequencies[band], spectrum.frequencies_hz, spectrum.density)
    return np.sqrt(4 * frequencies[1] * np.sum(np.abs(np.fft.rfft(samples)[band] / rate_hz) ** 2 / psd))


def gaussian_noise(spectrum, start_gps, duration_s, rate_hz, random):
    """Below the curve's first value the noise falls away, as GWOSC's does below 10 Hz."""
    frequencies = np.fft.rfftfreq(round(duration_s * rate_hz), 1 / rate_hz)
    known = np.isfinite(spectrum.density)
    psd = np.interp(frequencies, spectrum.frequencies_hz[known], spectrum.density[known])
    psd *= np.minimum(frequencies / 8, 1) ** 16
    white = random.standard_normal((len(frequencies), 2)).view(complex)[:, 0]
    return ws.Strain(np.fft.irfft(white * np.sqrt(psd * duration_s / 4)) * rate_hz, start_gps, rate_hz, True)
