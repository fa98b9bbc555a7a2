"""Healthy synthetic catalogs, as a code might write them: any size, clock, quantity, noise and junk."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import qmc

import wavesmith as ws
from benchmarks.exotic import further, held_out, known, last, later
from wavesmith.catalog.designs import corners_then_scattered
from wavesmith.waveform.resampling import ramp

KNOWN = known.BURSTS | known.INSPIRALS
LATER = later.BURSTS | later.INSPIRALS
LAST = last.BURSTS | last.INSPIRALS
FURTHER = further.BURSTS | further.INSPIRALS
HELD_OUT = held_out.BURSTS | held_out.INSPIRALS
SPANS = KNOWN | LATER | LAST | FURTHER | HELD_OUT
INSPIRALS = {*known.INSPIRALS, *later.INSPIRALS, *last.INSPIRALS, *further.INSPIRALS, *held_out.INSPIRALS}
_FINE_STEP_M = 0.125


@dataclass(frozen=True)
class Healthy:
    catalog: ws.Catalog
    energies: dict[str, float]  # each run's integral of |(2,2)|^2, without noise and clear of its junk
    truth: Callable  # from parameters to (2,2), on a grid of 0.5 M
    description: str


def healthy(family: Callable, seed: int, most_runs: int = 100) -> Healthy:
    random = np.random.default_rng([seed, *family.__name__.encode()])
    dimensions, count = 1 + seed % 3, round(8 * (most_runs / 8) ** random.random())
    constants, fixed = random.random(3), random.random(3)
    quantity, thinning = random.choice(["strain", "psi4"]).item(), random.choice([2, 4, 4, 8])
    has_junk, orders = random.random() < 0.5, {(2, 2): 1.0}
    if random.random() < 0.4:
        orders[(2, 0) if family is known.fringes else (3, 3)] = 1.5
    noise, smoothing = 10 ** random.uniform(-5, -3), random.choice([0.01, 1.5])
    if quantity == "psi4" and family in INSPIRALS:
        noise /= 10  # or it would drown the early inspiral
    metadata = {"field_mass": 1.0} if random.random() < 0.4 else {}
    junk_height, junk_centre = 10 ** random.uniform(-1.3, 0.1), random.uniform(10, 28)
    first, final = SPANS[family]

    def modes_at(t, point):
        modes = {}
        for mode, order in orders.items():
            series = family(t, [*point, *fixed[dimensions:]], constants, order) * (0.15 if mode[0] > 2 else 1)
            for _ in range(2 * (quantity == "psi4")):
                series = np.gradient(series, t, edge_order=2)
            modes[mode] = series + 0j
        return modes

    fine = np.arange(first - 10, final + 10, _FINE_STEP_M)
    runs, energies = [], {}
    for index, point in enumerate(_points(dimensions, count, random)):
        modes = modes_at(fine, point)
        peak, start = np.abs(modes[2, 2]).max(), first
        if has_junk and family not in INSPIRALS:  # the run starts some time before anything is heard
            heard = fine[np.abs(modes[2, 2]) > 3e-3 * peak][0]
            start = heard - random.uniform(70, 130)
            t = np.arange(min(start, first) - 10, final + 10, _FINE_STEP_M)
            modes = modes_at(t, point)
        else:
            t = fine
        kept = np.flatnonzero((t >= start) & (t <= final))[::thinning]
        t, junk, turn_on = t[kept], np.zeros(len(kept)), 1.0
        if has_junk:
            t = t - t[0]
            height = junk_height * peak * (1 + 0.5 * point[0]) * (0.2 if family in INSPIRALS else 1)
            junk = height * np.exp(-(((t - junk_centre) / (0.5 * junk_centre)) ** 2)) * np.cos(0.8 * t)
            turn_on = ramp(t / junk_centre)
        name = f"run{index:03d}"
        clear = t >= 2.5 * junk_centre if has_junk else slice(None)
        heard = modes[2, 2][kept]
        if (
            quantity == "strain" and family is later.flybys
        ):  # memory is no radiation: take the model's differences
            heard = (np.roll(modes[2, 2], -4) - np.roll(modes[2, 2], 4))[kept]
        energies[name] = float(np.trapezoid(np.abs(heard[clear]) ** 2, t[clear]))
        for mode, series in modes.items():
            hiss = gaussian_filter1d(random.standard_normal((2, len(t))), smoothing)
            hiss *= noise * peak / hiss.std()
            modes[mode] = series[kept] * turn_on + junk * (0.15 if mode[0] > 2 else 1) + hiss[0]
            modes[mode] += 1j * hiss[1] * (mode[1] != 0)
        parameters = dict(zip("xyz", point.tolist(), strict=False))
        described = metadata | {"noise_level": 1.25 * noise * peak}  # the mean of its modulus
        runs.append(ws.Run.from_arrays(name, t, modes, quantity, parameters, described, synthetic=True))
    description = (
        f"{family.__name__} {seed}: {len(runs)} runs over {dimensions}, {quantity}, {len(orders)} modes, "
        f"noise {noise:.0e}{', junk' * has_junk}{', stars' * bool(metadata)}"
    )
    return Healthy(
        ws.Catalog.from_runs(runs), energies, lambda point: modes_at(fine, point)[2, 2][::4], description
    )


def _points(dimensions, count, random):
    """Evenly spaced, on a grid, or scattered."""
    plan = random.random()
    if dimensions == 1 and plan < 0.7:
        return np.linspace(0, 1, count)[:, None]
    side = int(count ** (1 / dimensions) + 1e-9)
    if plan < 0.3 and side >= 3:
        return np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * dimensions), -1).reshape(-1, dimensions)
    if plan < 0.6:
        return corners_then_scattered(count, dimensions, int(random.integers(1000)))
    return qmc.LatinHypercube(dimensions, seed=int(random.integers(1000))).random(count)
