"""Catalogs of model waveforms at the parameters of SXS's runs. They are synthetic, and labelled so."""

import csv
from pathlib import Path

import lal
import lalsimulation
import numpy as np

from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.waveform.resampling import even_grid

PAPER_MODES = ((2, 2), (2, 1), (3, 3), (3, 2), (4, 4), (4, 3))
SPINS = ("chi1x", "chi1y", "chi1z", "chi2x", "chi2y", "chi2z")
REMNANT = ("remnant_mass", "remnant_spin")
TIMES_M = even_grid(-1800.0, 120.0)
_STORED = [(ell, sign * m) for ell, m in PAPER_MODES for sign in (1, -1)]
_START_MF = 0.0062  # low enough for every point to fill TIMES_M
_MASS_SUN = 60.0  # any value: the modes are scaled by it


def model_catalog(approximant: str, table: Path, cache: Path, count: int | None, remnant: bool) -> Catalog:
    """`count` points of `table` (all by default), drawn with a fixed seed. `cache` keeps the waveforms."""
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    chosen = sorted(np.random.default_rng(0).permutation(len(rows))[:count])
    runs = []
    for row in (rows[index] for index in chosen):
        name = row["name"].replace("SXS:BBH:", "at-")
        parameters = {key: float(row[key]) for key in ("mass_ratio", *SPINS)}
        metadata = {key: float(row[key]) for key in REMNANT if remnant and row[key]}
        runs.append(_run(approximant, cache / approximant, name, parameters, metadata))
    return Catalog(tuple(runs))


def surrogate_catalog(cache: Path, table: Path | None, count: int = 300) -> Catalog:
    """NRSur7dq2, at the points of `table` that it covers, or else at random ones that all precess."""
    random = np.random.default_rng(0)
    if table is None:
        directions = random.standard_normal((count, 2, 3))
        spins = (
            directions
            * (random.uniform(0.1, 0.8, (count, 2)) / np.linalg.norm(directions, axis=2))[..., None]
        )
        points = np.column_stack([random.uniform(1, 2, count), spins.reshape(count, 6)])
    else:
        with table.open(newline="") as file:
            points = np.array(
                [[float(row[key]) for key in ("mass_ratio", *SPINS)] for row in csv.DictReader(file)]
            )
        sizes = np.linalg.norm(points[:, 1:].reshape(-1, 2, 3), axis=2).max(axis=1)
        points = random.permutation(points[(points[:, 0] <= 2) & (sizes <= 0.8)])[:count]
    folder = cache / f"NRSur7dq2-{'table' if table else 'random'}"
    return Catalog(
        tuple(
            _run(
                "NRSur7dq2",
                folder,
                f"run{index:03d}",
                dict(zip(("mass_ratio", *SPINS), point, strict=True)),
                {},
            )
            for index, point in enumerate(points.tolist())
        )
    )


def _run(approximant: str, folder: Path, name: str, parameters: dict, metadata: dict) -> Run:
    file = folder / f"{name}.npy"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(file, _modes(approximant, parameters))
    modes = dict(zip(_STORED, np.load(file).astype(complex), strict=True))
    # The surrogate ends about 100 M after its peak.
    kept = (95 if approximant == "NRSur7dq2" else np.inf) >= TIMES_M
    modes = {mode: series[kept] for mode, series in modes.items()}
    return Run(name, TIMES_M[kept], modes, "strain", "M", parameters, metadata, synthetic=True)


def _modes(approximant: str, parameters: dict[str, float]) -> np.ndarray:
    second, ratio = _MASS_SUN * lal.MTSUN_SI, max(parameters["mass_ratio"], 1.0)
    lighter = _MASS_SUN * lal.MSUN_SI / (1 + ratio)
    start_hz = 0.0 if approximant == "NRSur7dq2" else _START_MF / second  # 0 is the whole surrogate
    node = lalsimulation.SimInspiralChooseTDModes(
        *(0.0, 0.5 * second, ratio * lighter, lighter),
        *(parameters[name] for name in SPINS),
        *(start_hz, start_hz, _MASS_SUN * lal.MRSUN_SI),
        *(lal.CreateDict(), 4, getattr(lalsimulation, approximant)),
    )
    modes = {}
    while node:
        modes[node.l, node.m] = np.array(node.mode.data.data)
        node = node.next
    peak = int(sum(np.abs(modes[2, m]) ** 2 for m in range(-2, 3)).argmax())
    samples = peak + np.rint(2 * TIMES_M).astype(int)
    assert samples[0] >= 0, "the waveform starts too late"
    return np.array([np.pad(modes[mode], (0, 400))[samples] for mode in _STORED], np.complex64)
