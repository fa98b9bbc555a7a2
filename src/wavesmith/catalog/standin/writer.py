"""Writing a stand-in as raw Einstein Toolkit output, with the blemishes of a real simulation."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith._util.storage import write_files
from wavesmith.catalog.designs import corners_then_scattered
from wavesmith.catalog.readers.columns.pieces import SYNTHETIC_MARK
from wavesmith.catalog.standin.families import OMEGA_RANGE, adm_mass, equal_mass_strain, unequal_mass_strain
from wavesmith.catalog.table import TABLE_NAME
from wavesmith.waveform.modes import Mode, partner, partner_series

_Modes = dict[Mode, ComplexArray]
Strain = Callable[[RealArray], _Modes]

_RADII = (100.0, 140.0)  # code units, like the step
_STEP = 0.75
_NOISE_SHARE = 3e-4  # of the peak of psi4


def write_stand_in(folder: str | Path, seed: int = 0, runs: int = 59, unequal_masses: bool = False) -> Path:
    """Write a synthetic family into a new folder, and return the folder.

    The equal-mass one has `omega` in even steps; the other has `omega1` and `omega2`, scattered.
    """
    folder = Path(folder)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not an empty folder. Choose a new one for the stand-in.")
    announce("Generating the synthetic stand-in catalog")
    family: Callable[..., _Modes] = unequal_mass_strain if unequal_masses else equal_mass_strain
    names = ["omega1", "omega2"] if unequal_masses else ["omega"]
    shares = corners_then_scattered(runs, 2, seed) if unequal_masses else np.linspace(0, 1, runs)[:, None]
    table = [f"path,{','.join(names)},adm_mass,field_mass,synthetic"]
    for index, point in enumerate((OMEGA_RANGE[0] + np.ptp(OMEGA_RANGE) * shares).round(6).tolist()):
        name, mass = f"eco{index + 1:02d}", round(adm_mass(sum(point) / len(point)), 6)
        strain = partial(family, **dict(zip(names, point, strict=True)))
        random = np.random.default_rng([seed, index])
        # One family has an arbitrary zero of time in each run; the other falls from a fixed distance.
        merger_m = 400 - 70 * mass if unequal_masses else random.uniform(240, 300)
        _write_run(folder / name, strain, mass, merger_m, random)
        table.append(f"{name},{','.join(map(str, point))},{mass},1,true")
    write_files({folder / TABLE_NAME: "\n".join([*table, ""]).encode()})
    return folder


def psi4_at_radius(strain: Strain, times: RealArray, radius: float = np.inf) -> dict[Mode, ComplexArray]:
    """`r M psi4 = h'' + 2 h' / r`, with the leading near-zone term of l = 2. All in units of M."""
    step = 1e-2
    before, now, after = (strain(times + shift) for shift in (-step, 0.0, step))
    return {
        mode: (after[mode] - 2 * now[mode] + before[mode]) / step**2
        + (after[mode] - before[mode]) / (step * radius)
        for mode in now
    }


def _write_run(
    folder: Path, strain: Strain, mass: float, merger_m: float, random: np.random.Generator
) -> None:
    code_times = np.arange(0.0, _RADII[-1] + (merger_m + 190) * mass, _STEP)
    restart = int(len(code_times) * random.uniform(0.35, 0.75))
    restarts = {"output-0000": slice(restart + 25), "output-0001": slice(restart, None)}
    for radius in _RADII:
        retarded_m = (code_times - radius) / mass
        modes = psi4_at_radius(strain, retarded_m - merger_m, radius / mass)
        peak = np.abs(modes[2, 2]).max()
        junk = 0.3 * peak * np.exp(-(((retarded_m - 12) / 7) ** 2)) * np.cos(0.9 * retarded_m)
        modes[partner((2, 2))] = partner_series((2, 2), modes[2, 2])
        for (ell, m), series in modes.items():
            noise = gaussian_filter1d(random.standard_normal((2, len(series))), 1.5)
            noise *= _NOISE_SHARE * peak / noise.std()
            psi4 = (series + junk + noise[0] + 1j * noise[1] * (m != 0)) / (radius * mass)
            rows = np.column_stack([code_times, psi4.real, psi4.imag])
            for output, span in restarts.items():
                _write_rows(folder / output / f"mp_psi4_l{ell}_m{m}_r{radius:.2f}.asc", rows[span])


def _write_rows(file: Path, rows: RealArray) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    body = "%.6f %.12e %.12e\n" * len(rows) % tuple(rows.ravel().tolist())
    file.write_text(f"{SYNTHETIC_MARK}\n{body}", encoding="ascii")
