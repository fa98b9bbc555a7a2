"""SXS's metadata.json and metadata.txt, under the present names and those from before 2019."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import MOST_TABLE_BYTES
from wavesmith._util.inputs.text_files import read_text
from wavesmith.catalog.conventions.lal_frame import in_lal_frame
from wavesmith.catalog.quantities import as_number, as_vector, object_labels
from wavesmith.catalog.run import Run

NEWER_SIGN_COMMIT = "ef51849550a1d8a5bbdd810c7debf0dd839e86dd"
_EPOCHS = ("reference", "relaxed", "initial")  # once the junk has left, where that is stated


def marks_newer_sign(opened: h5py.File, history: str) -> bool:
    """Whether the dataset `history` lists SpEC's change to the sign of strain."""
    listed = opened.get(history) if history.encode() in opened.id else None  # a failed `get` is slow
    is_small = isinstance(listed, h5py.Dataset) and 0 < (listed.size or 0) < 500
    return is_small and NEWER_SIGN_COMMIT in str(opened[history][()])


def with_metadata(run: Run, file: Path) -> Run:
    """The run with its parameters and other metadata in units of M, in LAL's frame at the reference time."""
    stored = _entries(file)

    def first(*names: str, bound_allowed: bool = False) -> float | None:
        numbers = (as_number(stored.get(name), bound_allowed) for name in names)
        return next((number for number in numbers if number is not None), None)

    masses = [first(*(f"{epoch}_mass{body}" for epoch in _EPOCHS)) or 0.0 for body in (1, 2)]
    weighed = all(1e-9 < mass < 1e9 for mass in masses)
    # Black-hole runs have a total mass of 1 by design; those with neutron stars count in solar masses.
    total = sum(masses) if weighed and abs(sum(masses) - 1) > 0.01 else 1.0
    scaled = {
        "relaxation_time": first("relaxation_time", "relaxed_measurement_time", "reference_time"),
        "remnant_mass": first("remnant_mass"),
    }
    metadata: dict[str, Any] = {name: value / total for name, value in scaled.items() if value and value > 0}
    if (spin := _spin(stored, ["remnant_%s"], scaled["remnant_mass"] or 0.0)) is not None:
        metadata["remnant_spin"] = math.hypot(*spin)
    return in_lal_frame(
        replace(run, metadata=metadata | object_labels(stored) | dict(run.metadata)),
        masses[0] / masses[1] if weighed else first(*(f"{epoch}_mass_ratio" for epoch in _EPOCHS)),
        [_spin(stored, [f"{epoch}_%s{body}" for epoch in _EPOCHS], masses[body - 1]) for body in (1, 2)],
        first("reference_eccentricity", "relaxed_eccentricity", "eccentricity", bound_allowed=True),
        *_orientation(stored),
    )


def _orientation(stored: dict[str, Any]) -> tuple[RealArray | None, RealArray | None]:
    """The orbit's axis and the separation, at the time at which the spins are stated."""
    stated = {name.partition("_")[0] for name in stored if "spin" in name}
    epoch = next((each for each in _EPOCHS if each in stated), _EPOCHS[0])
    frequency = stored.get(f"{epoch}_orbital_frequency")
    about_z = as_number(frequency)  # the initial one is a number
    first, second = (as_vector(stored.get(f"{epoch}_position{body}")) for body in (1, 2))
    separation = None if first is None or second is None else first - second
    return as_vector(frequency if about_z is None else [0, 0, about_z]), separation


def _entries(file: Path) -> dict[str, Any]:
    text = read_text(file, MOST_TABLE_BYTES)
    if file.suffix.lower() == ".json":
        try:
            stored = dict(json.loads(text).items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{file}: is not SXS's JSON ({error}). Download it again.") from error
    else:
        pairs = (line.partition("#")[0].partition("=") for line in text.splitlines())
        stored = {name: value for name, equals, value in pairs if equals}
    if not stored:
        raise InputError(f"{file}: holds no metadata. Download it again, or remove it.")
    return {name.strip().replace("-", "_").lower(): value for name, value in stored.items()}


def _spin(stored: dict[str, Any], patterns: list[str], mass: float) -> RealArray | None:
    """A dimensionless spin. Early files state the angular momentum instead."""
    for pattern in patterns:
        for kind, scale in (("dimensionless_spin", 1.0), ("spin", mass * mass)):
            spin = as_vector(stored.get(pattern % kind))
            if spin is not None and np.abs(spin).max() < 1e9 * scale and scale > 1e-18:
                return spin / scale
    return None
