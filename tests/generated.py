"""Small catalogs and detector data that the tests make for themselves."""

import numpy as np

import wavesmith as ws
from benchmarks.strain.sources import gaussian_noise
from wavesmith.catalog.standin.families import equal_mass_strain
from wavesmith.catalog.standin.writer import psi4_at_radius
from wavesmith.inference.analysis.engine import analyse
from wavesmith.inference.priors import Prior
from wavesmith.inference.simulation import as_strains, inject, model_spectra, silent_network, with_noise

TIMES = np.arange(-220.0, 180.0, 0.5)
GPS = 1242442967.4
SOURCE = {
    "total_mass": 250.0,
    "theta_jn": 0.9,
    "phase": 1.0,
    "psi": 0.4,
    "ra": 3.3,
    "dec": 0.6,
    "geocent_time": GPS + 0.013,
}


def head_on(omega, quantity="psi4"):
    if quantity == "strain":
        return equal_mass_strain(TIMES, omega)
    return psi4_at_radius(lambda times: equal_mass_strain(times, omega), TIMES)


def catalog_of(modes_at, points, quantity="psi4", names=("omega",), times=TIMES):
    """`modes_at` takes a point's values."""
    points = np.reshape(points, (len(points), -1)).tolist()
    return ws.Catalog.from_runs(
        ws.Run.from_arrays(
            f"run{index:03d}",
            times,
            modes_at(*point),
            quantity,
            dict(zip(names, point, strict=True)),
            synthetic=True,
        )
        for index, point in enumerate(points)
    )


def fit_all(catalog, *arguments, **options):
    """A model of every run, without the audit."""
    return ws.build(catalog, *arguments, keep=catalog.names, **options)


def injected(model, snr, detectors=("H1", "L1", "V1"), noise_seed=None, **source):
    """A network with the model's own signal, and the truth."""
    spectra = model_spectra()
    network = silent_network(
        {name: spectra[name] for name in detectors}, GPS, 4.0, f_min_hz=20.0, f_max_hz=400.0
    )
    if noise_seed is not None:
        network = with_noise(network, np.random.default_rng(noise_seed))
    return inject(model, network, SOURCE | source, snr)


def analysed(model, network, seed=0, samples=2000, **priors):
    prior = Prior.chosen(model.space, {"total_mass": (150, 400)} | priors)
    return analyse(model, network, prior, seed, keep_band=True, effective_samples=samples)


def in_time(network, rate_hz=2048, duration_s=16):
    """A network's strain as time series that are silent outside its segment, with the trigger 8 s in."""
    before = round((8 - network.duration_s / 2) * rate_hz)
    after = round((duration_s - network.duration_s) * rate_hz) - before
    return {
        name: ws.Strain(np.pad(strain.samples, (before, after)), network.trigger_gps - 8, rate_hz, True)
        for name, strain in as_strains(network, rate_hz, network.duration_s / 2).items()
    }


def gaussian_strain(name, seed, rate_hz=1024):
    """48 s of one detector's noise, with the trigger in the middle."""
    return gaussian_noise(
        model_spectra()[name], GPS - 24, 48, rate_hz, np.random.default_rng([seed, *name.encode()])
    )


def spectra_of(detectors):
    return {name: spectrum for name, spectrum in model_spectra().items() if name in detectors}
