"""An analytic signal, and writers of each format that follow its own description and not our readers."""

import json

import h5py
import numpy as np

TIMES = np.arange(0, 500, 0.5)


def strain(times=TIMES, m=2):
    """A burst whose phase falls for m > 0."""
    return 0.4 / m**2 * np.exp(-(((times - 250) / 40) ** 2) - 0.15j * m * times)


def psi4(times=TIMES, m=2):
    """The second derivative of `strain`."""
    return strain(times, m) * ((-2 * (times - 250) / 40**2 - 0.15j * m) ** 2 - 2 / 40**2)


def rows(times, series):
    return np.column_stack([times, np.real(series), np.imag(series)])


def write_columns(file, times, series, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(file, rows(times, series), **options)
    return file


def write_multipole(folder, times, series, mode=(2, 2), radius=1.0, name="mp_psi4", suffix=".asc"):
    return write_columns(folder / f"{name}_l{mode[0]}_m{mode[1]}_r{radius:.2f}{suffix}", times, series)


def write_grchombo(file, times, by_radius):
    file.parent.mkdir(parents=True, exist_ok=True)
    header = "   time" + "   integral Re   integral Im" * len(by_radius)
    header += "\n      r = " + "".join(f"{radius:20.6f}" * 2 for radius in by_radius)
    parts = [part for series in by_radius.values() for part in (series.real, series.imag)]
    np.savetxt(file, np.column_stack([times, *parts]), header=header)


def write_sxs(folder, modes=None, times=TIMES, name="rhOverM", dtype=float, **metadata):
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / f"{name}_Asymptotic_GeometricUnits.h5", "w") as file:
        for (ell, m), series in (modes or {(2, 2): strain(times)}).items():
            file[f"Extrapolated_N2.dir/Y_l{ell}_m{m}.dat"] = rows(times, series).astype(dtype)
    if metadata:
        (folder / "metadata.json").write_text(json.dumps(metadata))
    return folder


def write_lvcnr(path, splines=None, **attributes):
    """`splines` maps each mode to its amplitude and phase, as functions of time."""
    splines = splines or {(2, 2): (lambda t: np.abs(strain(t)), lambda t: -0.3 * t)}
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        for (ell, m), pair in splines.items():
            for kind, function, count in zip(("amp", "phase"), pair, (401, 333), strict=True):
                group = file.create_group(f"{kind}_l{ell}_m{m}")
                group["X"] = knots = np.linspace(0, 500, count)
                group["Y"], group["deg"] = function(knots), 5
    return path
