"""Catalogs for the audit's tests. LALSuite makes the waveforms, and each test writes its own fault."""

from dataclasses import replace

import lal
import lalsimulation
import numpy as np
import pytest

import wavesmith as ws

STORED = [(ell, sign * m) for ell in (2, 3, 4) for m in (ell, ell - 1) for sign in (1, -1)]


def model_run(name, mass_ratio, spins, stored=STORED):
    """IMRPhenomTPHM from -900 to 130 M, on a time axis whose zero is the peak."""
    second, lighter = 60 * lal.MTSUN_SI, 60 * lal.MSUN_SI / (1 + mass_ratio)
    node = lalsimulation.SimInspiralChooseTDModes(
        *(0.0, 0.5 * second, mass_ratio * lighter, lighter, *spins, 0.008 / second, 0.008 / second),
        *(60 * lal.MRSUN_SI, lal.CreateDict(), 4, lalsimulation.IMRPhenomTPHM),
    )
    modes = {}
    while node:
        modes[node.l, node.m], node = np.array(node.mode.data.data), node.next
    samples = np.argmax(sum(abs(modes[2, m]) ** 2 for m in range(-2, 3))) + np.arange(-1800, 260)
    names = ("chi1x", "chi1y", "chi1z", "chi2x", "chi2y", "chi2z")
    parameters = {"mass_ratio": mass_ratio, **dict(zip(names, spins, strict=True))}
    kept = {mode: modes[mode][samples] for mode in stored}
    return ws.Run(name, np.arange(-900, 130, 0.5), kept, "strain", parameters=parameters, synthetic=True)


@pytest.fixture(scope="session")
def make_run():
    return model_run


@pytest.fixture(scope="session")
def binaries():
    """40 runs with aligned spins, a00 to a39, and 40 that precess, p00 to p39."""
    random, runs = np.random.default_rng(5), []
    for letter, in_plane in (("a", 0.0), ("p", 0.35)):
        for index in range(40):
            spins = random.uniform(-1, 1, 6) * np.tile([in_plane, in_plane, 0.5], 2)
            runs.append(model_run(f"{letter}{index:02d}", random.uniform(1.3, 3.5), spins.tolist()))
    return ws.Catalog(tuple(runs))


@pytest.fixture(scope="session")
def changed():
    """`changed(catalog, name, change, modes)`: `change(times, series)` replaces those modes of that run."""

    def change_run(catalog, name, change, modes=None, **fields):
        run = catalog[name]
        times = run.times - (0.0 if run.times[0] < -800 else run.merger().time)
        new = {
            mode: change(times, series) if modes is None or (mode[0], abs(mode[1])) in modes else series
            for mode, series in run.modes.items()
        }
        run = replace(run, **{"modes": new, "at_radius": None, **fields})
        return replace(catalog, runs=tuple(run if each.name == name else each for each in catalog))

    return change_run
