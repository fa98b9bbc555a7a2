"""Writing a stand-in as raw Einstein Toolkit output, with the blemishes of a real simulation."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.catalog.readers.einstein_toolkit import SYNTHETIC_MARK
from wavesmith.catalog.standin.families import OMEGA_RANGE, adm_mass, equal_mass_strain
from wavesmith.catalog.table import TABLE_NAME
from wavesmith.errors import InputError
from wavesmith.progress import announce
from wavesmith.storage import write_texts
from wavesmith.waveform.modes import Mode, partner, partner_series

Strain = Callable[[RealArray], dict[Mode, ComplexArray]]

_RADII = (100.0, 140.0)  # code units, like the step
_STEP = 0.75
_NOISE_SHARE = 3e-4  # of the peak of psi4


def write_stand_in(folder: str | Path, seed: int = 0, runs: int = 59) -> Path:
    """Write the synthetic equal-mass family, omega 0.80 to 0.93, into a new folder. Returns the folder."""
    folder = Path(folder)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not an empty folder. Choose a new one for the stand-in.")
    announce("Generating the synthetic stand-in catalog")
    table = ["path,omega,adm_mass,field_mass,synthetic"]
    for index, omega in enumerate(np.linspace(*OMEGA_RANGE, runs).round(6)):
        name, mass = f"eco{index + 1:02d}", round(adm_mass(omega), 6)
        random = np.random.default_rng([seed, index])
        _write_run(folder / name, partial(equal_mass_strain, omega=omega), mass, random)
        table.append(f"{name},{omega},{mass},1,true")
    write_texts({folder / TABLE_NAME: "\n".join(table) + "\n"})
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


def _write_run(folder: Path, strain: Strain, mass: float, random: np.random.Generator) -> None:
    merger_m = random.uniform(240, 300)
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
