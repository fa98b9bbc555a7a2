"""The LVCNR format (arXiv:1703.01076): `r h / M` as splines of amplitude and phase, each on its own knots.

As in LAL, modes and spins are turned into the frame whose z axis is `LNhat` and whose x axis is `nhat`.
"""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.hdf5 import names_in, native, open_hdf5, read_real
from wavesmith._util.inputs.limits import MOST_SAMPLES_PER_MODE, check_run_size
from wavesmith.catalog.conventions.lal_frame import in_lal_frame
from wavesmith.catalog.conventions.signs import with_sign
from wavesmith.catalog.quantities import as_number, as_vector, object_labels
from wavesmith.catalog.readers.folders import hdf5_files_in
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.readers.series import named_modes
from wavesmith.catalog.readers.sxs_metadata import marks_newer_sign
from wavesmith.catalog.run import Run

FORMAT = "LVCNR (an .h5 file with amp_l2_m2 and phase_l2_m2)"

_AMPLITUDE_NAME = re.compile(r"amp_l(\d+)_m(-?\d+)")
_STEP_RANGE_M = (0.1, 0.5)  # where the file does not list its times


@dataclass(frozen=True)
class _Spline:
    knots: RealArray
    values: RealArray
    degree: int

    def __call__(self, times: RealArray) -> RealArray:
        from scipy.interpolate import splev, splrep  # slow to import

        return splev(times, splrep(self.knots, self.values, k=self.degree, s=0))


def _read(file: Path, radius: float | None) -> Run:
    with open_hdf5(file) as opened:
        attributes = {name: native(value) for name, value in opened.attrs.items()}
        splines = {
            mode: (_spline(file, opened, name), _spline(file, opened, f"phase{name[3:]}"))
            for mode, name in named_modes(file, _AMPLITUDE_NAME, opened).items()
        }
        listed = [name for name in ("NRTimes", "NRtimes") if name in opened]
        stored_times = read_real(opened, listed[0], MOST_SAMPLES_PER_MODE) if listed else None
        is_marked = marks_newer_sign(opened, "auxiliary-info/VersionHist.ver")
    times = _times(file, [spline for pair in splines.values() for spline in pair], stored_times)
    modes = {
        mode: amplitude(times) * np.exp(1j * phase(times)) for mode, (amplitude, phase) in splines.items()
    }
    run = in_lal_frame(
        Run(file.name, times, modes, "strain", metadata=object_labels(attributes)),
        _mass_ratio(attributes),
        [_vector(attributes, f"spin{body}") for body in (1, 2)],
        as_number(attributes.get("eccentricity"), bound_allowed=True),
        *(_vector(attributes, name) for name in ("LNhat", "nhat")),
    )
    return with_sign(run, -1, "marked") if is_marked else run


def find(path: Path) -> FoundRun | None:
    files = files_in(path)
    if len(files) > 1:
        raise InputError(f"{path}: holds {len(files)} LVCNR runs. Name one file, or open it as a catalog.")
    return FoundRun(partial(_read, files[0])) if files else None


def files_in(path: Path) -> list[Path]:
    """The LVCNR files that `path` is or directly holds."""
    return [file for file in hdf5_files_in(path) if named_modes(file, _AMPLITUDE_NAME, names_in(file))]


def _spline(file: Path, opened: h5py.File, name: str) -> _Spline:
    parts = ("knots", "data") if f"{name}/knots" in opened else ("X", "Y")  # the format's first names
    knots, values = (read_real(opened, f"{name}/{part}", MOST_SAMPLES_PER_MODE) for part in parts)
    stated = opened.get(f"{name}/deg")
    degree = as_number(native(stated[()])) if isinstance(stated, h5py.Dataset) and stated.size == 1 else 5
    sound = len(knots) == len(values) > 1 and (np.abs([knots, values]) < 1e15).all()
    if not sound or not (np.diff(knots) > 0).all() or degree not in (1, 2, 3, 4, 5):
        raise InputError(
            f"{file}: {name} is no spline: it needs rising X, as many finite Y, and deg from 1 to 5. "
            "Write it again."
        )
    return _Spline(knots, values, min(int(degree or 0), len(knots) - 1))


def _times(file: Path, splines: list[_Spline], stored: RealArray | None) -> RealArray:
    """Within the span of every spline: the file's own times, or else a grid as fine as the finest knots."""
    start, end = max(spline.knots[0] for spline in splines), min(spline.knots[-1] for spline in splines)
    if end <= start:
        raise InputError(f"{file}: its splines share no span of time. Write it again.")
    if stored is not None:
        times = np.unique(stored[(stored >= start) & (stored <= end)])
        # Some files list the times in other units, or from another zero, than their splines.
        if len(times) > 1 and np.ptp(times) > 0.99 * (end - start):
            check_run_size(file, len(times), len(splines) // 2)
            return times
    step = np.clip(min(np.diff(spline.knots).min() for spline in splines), *_STEP_RANGE_M)
    count = max(round((end - start) / step), 1) + 1
    check_run_size(file, count, len(splines) // 2)
    return np.linspace(start, end, count)


def _vector(attributes: dict[str, Any], name: str) -> RealArray | None:
    return as_vector([attributes.get(name + axis) for axis in "xyz"])


def _mass_ratio(attributes: dict[str, Any]) -> float | None:
    for kind in ("mass", "horizon_mass"):
        first, second = (as_number(attributes.get(f"{kind}{body}")) or 0.0 for body in (1, 2))
        if min(first, second) > 0:
            return first / second
    eta = as_number(attributes.get("eta")) or 0.0
    if not 1e-9 < eta < 0.2501:
        return None
    difference = max(1 - 4 * eta, 0.0) ** 0.5
    return (1 + difference) / (1 - difference)
