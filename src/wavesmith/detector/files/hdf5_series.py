"""An evenly sampled series in an HDF5 file, as GWOSC, GWpy and PyCBC store one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.hdf5 import native, open_hdf5, read_real
from wavesmith._util.inputs.limits import MOST_DETECTOR_SAMPLES
from wavesmith.catalog.quantities import as_number
from wavesmith.detector.files.naming import check_detector, detectors_in

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")


@dataclass(frozen=True)
class Series:
    values: RealArray
    start: float
    step: float
    single_precision: bool
    synthetic: bool


def read_series(path: Path, detector: str, axes: Sequence[tuple[str | None, str]], unit: str) -> Series:
    """The detector's series. `axes` lists the attributes that may hold its start (None: zero) and step."""
    with open_hdf5(path) as file:
        found = {}

        def note(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and not name.startswith("quality/"):
                for start, step in axes:
                    if step in item.attrs and (start is None or start in item.attrs):
                        found[name] = (start, step)

        file.visititems(note)
        name = _choose(path, detector, {name: _description(file, name) for name in found}, axes)
        attributes = {**file.attrs, **file[name].attrs}
        if (stored_unit := native(attributes.get("xunit")) or unit) != unit:
            raise InputError(f"{path}: the axis of {name} is in {stored_unit}, not {unit}. Check the file.")
        start, step = (as_number(native(attributes[key])) if key else 0.0 for key in found[name])
        if start is None or step is None:
            raise InputError(f"{path}: the start or step of {name} is no number. Write it again.")
        values = read_real(file, name, MOST_DETECTOR_SAMPLES)
        synthetic = str(native(attributes.get("synthetic"))).lower() in ("true", "1")
        return Series(values, start, step, file[name].id.get_type().get_size() < 8, synthetic)


def _description(file: h5py.File, name: str) -> str:
    stated = file.get("meta/Detector")
    if isinstance(stated, h5py.Dataset) and stated.size == 1:
        return str(native(stated[()]))
    return " ".join([name, *(str(native(file[name].attrs.get(key, ""))) for key in ("name", "channel"))])


def _choose(path: Path, detector: str, described: dict[str, str], axes: Sequence[tuple[Any, str]]) -> str:
    if not described:
        steps = " or ".join(step for _, step in axes)
        raise InputError(f"{path}: has no dataset with the attribute {steps}. Write it with GWpy.")
    check_detector(path, detector, " ".join(described.values()))
    own = [name for name, text in described.items() if detector in detectors_in(text)] or list(described)
    if len(own) > 1:
        raise InputError(f"{path}: holds several series ({', '.join(own)}). Save {detector}'s by itself.")
    return own[0]
