"""mayawaves' own HDF5: psi4 in code units, not times r, with the masses and spins of the initial data."""

import re
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.hdf5 import native, open_hdf5, read_real
from wavesmith._util.inputs.limits import MOST_SAMPLES_PER_MODE, check_run_size
from wavesmith.catalog.conventions.lal_frame import in_lal_frame
from wavesmith.catalog.quantities import as_number, as_vector
from wavesmith.catalog.readers.folders import hdf5_files_in
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.readers.series import join_restarts, named_modes, on_shared_times, scale
from wavesmith.catalog.run import Run
from wavesmith.waveform.modes import Mode

FORMAT = "mayawaves (an .h5 file with radiative/psi4)"

_PSI4, _PARTS = "radiative/psi4", ("real", "imaginary")
_RADIUS = re.compile(r"radius=(\d{1,9}(?:\.\d+)?)")
_MODE = re.compile(r"l=(\d+)/m=(-?\d+)")


def _read(file: Path, groups: dict[float, str], radius: float | None) -> Run:
    assert radius is not None
    rows: dict[Mode, RealArray] = {}
    with open_hdf5(file) as opened:
        stated = {name: native(value) for name, value in opened.attrs.items()}
        times = read_real(opened, f"{groups[radius]}/time", MOST_SAMPLES_PER_MODE)
        group = opened[f"{groups[radius]}/modes"]
        names = (f"{ell}/{m}" for ell in group if isinstance(group[ell], h5py.Group) for m in group[ell])
        for mode, name in named_modes(file, _MODE, names).items():
            check_run_size(file, len(times), len(rows) + 1)
            parts = [read_real(group, f"{name}/{part}", MOST_SAMPLES_PER_MODE) for part in _PARTS]
            rows[mode] = join_restarts(file, [np.column_stack([times, *parts])])
    if not rows:
        raise InputError(f"{file}: holds no modes at the radius {radius:g}. Write it again.")
    times, modes = on_shared_times(file, rows)
    scale(modes, radius)
    return in_lal_frame(
        Run(file.name, times, modes, "psi4", "code"),
        as_number(stated.get("mass ratio")),
        [as_vector(stated.get(f"dimensionless spin {body}")) for body in (0, 1)],
    )


def find(path: Path) -> FoundRun | None:
    found = []
    for file in hdf5_files_in(path):
        with open_hdf5(file) as opened:
            names = list(group) if isinstance(group := opened.get(_PSI4), h5py.Group) else []
        named = filter(None, (_RADIUS.fullmatch(str(name)) for name in names))
        if groups := {float(each[1]): f"{_PSI4}/{each[0]}" for each in named if float(each[1])}:
            found.append(FoundRun(partial(_read, file, groups), tuple(sorted(groups))))
    if len(found) > 1:
        raise InputError(
            f"{path}: holds {len(found)} mayawaves runs. Name one file, or list them with their `adm_mass` "
            "in a catalog.csv."
        )
    return found[0] if found else None
