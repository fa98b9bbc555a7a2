"""Strain as people hold it: a known signal in Gaussian noise, and all that can be done to both."""

from dataclasses import dataclass, replace

import h5py
import numpy as np
from scipy import signal

from benchmarks.strain.sources import gaussian_noise, optimal_snr, random_source, signal_in
from wavesmith.commands.demo import strain_file
from wavesmith.inference.simulation import model_spectra

_NETWORKS = (("H1", "L1"), ("H1", "L1"), ("H1", "L1", "V1"), ("H1", "L1", "V1"), ("L1", "V1"), ("H1",))
_FILTERS = ("none", "none", "high-pass", "gentle high-pass", "band-pass", "notch", "upsampled", "decimated")


@dataclass(frozen=True)
class Scenario:
    kind: str
    truth: dict
    drawn: dict  # what was done to the data
    data: dict  # the keywords of `ws.infer`


def scenario(seed, head_on, folder):
    random = np.random.default_rng([2, seed])

    def pick(options):
        return options[random.integers(len(options))]

    gps, kind = random.uniform(1.13e9, 1.38e9), pick(("head-on", "black holes", "black holes"))
    before_s, after_s = int(random.integers(14, 40)), int(random.integers(10, 30))
    drawn = {
        "detectors": pick(_NETWORKS),
        "snr": 12 * 3 ** random.random(),
        "filter": pick(_FILTERS),
        "gap": pick((None, None, "nan", "zeros")),
        "lines": int(pick((0, 0, 1, 4))),
        "glitch": pick((False, False, False, True)),
        "psd": pick((None, None, 1.0, random.uniform(0.5, 2))),
        "format": pick(("array", "gwpy", "gwosc", "text", "two files")),
        "time error": pick((0.0, random.uniform(-0.1, 0.1), round(gps) - gps, random.uniform(-2, 2))),
    }
    spectra, rate_hz = {name: model_spectra()[name] for name in drawn["detectors"]}, pick((1024, 2048, 4096))
    noise = {
        name: gaussian_noise(
            each, int(gps) - before_s, before_s + after_s, pick((rate_hz, rate_hz, 2048)), random
        )
        for name, each in spectra.items()
    }
    truth = random_source(kind, random, gps)
    signals = {name: signal_in(name, each, truth, head_on) for name, each in noise.items()}
    snr = np.linalg.norm([optimal_snr(signals[name], noise[name].rate_hz, spectra[name]) for name in noise])
    edges_hz, faulty = (random.uniform(15, 40), random.uniform(200, 400)), pick(drawn["detectors"])
    strain = {}
    for name, each in noise.items():
        times_s = each.start_gps - gps + np.arange(len(each.samples)) / each.rate_hz
        samples = each.samples + signals[name] * drawn["snr"] / snr
        for _ in range(drawn["lines"]):
            turns = random.uniform(25, 400) * times_s + random.random()
            samples = samples + 10 ** random.uniform(-23, -21.3) * np.sin(2 * np.pi * turns)
        if drawn["glitch"] and name == faulty:
            samples = samples + _glitch(times_s, each.rate_hz, spectra[name], random)
        each = _filtered(replace(each, samples=samples), drawn["filter"], edges_hz)
        if drawn["gap"] and (name == faulty or random.random() < 0.3):
            each = _with_gap(each, gps, np.nan if drawn["gap"] == "nan" else 0.0, random)
        strain[name] = _stored(name, each, drawn["format"], folder)
    data = {"time": gps + drawn["time error"], "strain": strain}
    if drawn["psd"]:
        data["psd"] = {
            name: replace(each, density=drawn["psd"] * each.density) for name, each in spectra.items()
        }
    return Scenario(kind, truth, drawn, data)


def holds_true_mass(result, truth):
    lower, upper = np.quantile(result.posterior["total_mass"], [0.005, 0.995])
    return bool(lower <= truth["total_mass"] <= upper)


def _glitch(times_s, rate_hz, spectrum, random):
    """A sine-Gaussian of SNR 8 to 300, from 0.5 to 3 s to either side of the merger."""
    since_s, frequency_hz = times_s - random.choice([-1, 1]) * random.uniform(0.5, 3), random.uniform(40, 200)
    shape = np.exp(-((since_s * frequency_hz / random.uniform(0.7, 3)) ** 2)) * np.sin(
        2 * np.pi * frequency_hz * since_s
    )
    return shape * 8 * 37.5 ** random.random() / optimal_snr(shape, rate_hz, spectrum)


def _filtered(strain, kind, edges_hz):
    samples, rate_hz = strain.samples, strain.rate_hz
    butterworth = {
        "high-pass": (8, edges_hz[0], "highpass"),
        "gentle high-pass": (4, edges_hz[0], "highpass"),
        "band-pass": (8, edges_hz, "bandpass"),
        "notch": (4, (58, 62), "bandstop"),
    }
    if kind in butterworth:
        samples = signal.sosfiltfilt(signal.butter(*butterworth[kind], fs=rate_hz, output="sos"), samples)
    elif kind == "upsampled":
        samples, rate_hz = signal.resample(samples, 4 * len(samples)), 4 * rate_hz
    elif kind == "decimated":
        samples, rate_hz = signal.decimate(samples, 2, ftype="fir"), rate_hz / 2
    return replace(strain, samples=samples, rate_hz=rate_hz)


def _with_gap(strain, gps, filler, random):
    """Up to 2 s long. It starts 0.4 s or more after the merger, or ends 1.5 s or more before it."""
    length_s = 0.1 * 20 ** random.random()
    start_s = random.uniform(0.4, 6) if random.random() < 0.5 else -random.uniform(1.5, 6) - length_s
    times_s = strain.start_gps - gps + np.arange(len(strain.samples)) / strain.rate_hz
    inside = (times_s >= start_s) & (times_s < start_s + length_s)
    return replace(strain, samples=np.where(inside, filler, strain.samples))


def _stored(name, strain, kind, folder):
    file = folder / f"{name}.hdf5"
    if kind == "array":
        return strain
    if kind == "gwpy":
        file.write_bytes(strain_file(strain))
    elif kind == "gwosc":
        with h5py.File(file, "w") as opened:
            opened["strain/Strain"], opened["meta/Detector"] = strain.samples, name
            opened["strain/Strain"].attrs.update(Xstart=strain.start_gps, Xspacing=1 / strain.rate_hz)
    elif kind == "text":
        file, duration_s = folder / f"{name}.txt", len(strain.samples) / strain.rate_hz
        header = f"# {strain.rate_hz:g} samples per second\n"
        header += f"# starting GPS {strain.start_gps} duration {duration_s:g}\n"
        file.write_text(header + "\n".join(map(repr, strain.samples.tolist())))
    else:
        cut, files = round(15 * strain.rate_hz), [folder / f"{name}-late.hdf5", file]
        files[0].write_bytes(
            strain_file(replace(strain, samples=strain.samples[cut:], start_gps=strain.start_gps + 15))
        )
        files[1].write_bytes(strain_file(replace(strain, samples=strain.samples[:cut])))
        return files
    return file
