"""SXS's metadata.json and metadata.txt, under the present names and those from before 2019."""

import json
import math
from pathlib import Path
from typing import Any

from wavesmith.catalog.limits import MOST_TABLE_BYTES
from wavesmith.catalog.quantities import as_number, binary_parameters, object_labels
from wavesmith.catalog.text_files import read_bytes
from wavesmith.errors import InputError

_EPOCHS = ("reference", "relaxed", "initial")  # once the junk has left, where that is stated


def read_metadata(file: Path) -> tuple[dict[str, float], dict[str, Any]]:
    """A run's parameters, and its other metadata in units of M."""
    stored = _entries(file)

    def first(*names: str, bound_allowed: bool = False) -> float | None:
        numbers = (as_number(stored.get(name), bound_allowed) for name in names)
        return next((number for number in numbers if number is not None), None)

    masses = [first(*(f"{epoch}_mass{body}" for epoch in _EPOCHS)) or 0.0 for body in (1, 2)]
    weighed = all(1e-9 < mass < 1e9 for mass in masses)
    parameters = binary_parameters(
        masses[0] / masses[1] if weighed else first(*(f"{epoch}_mass_ratio" for epoch in _EPOCHS)),
        [_spin(stored, [f"{epoch}_%s{body}" for epoch in _EPOCHS], masses[body - 1]) for body in (1, 2)],
        first("reference_eccentricity", "relaxed_eccentricity", "eccentricity", bound_allowed=True),
    )
    # Black-hole runs have a total mass of 1 by design; those with neutron stars count in solar masses.
    total = sum(masses) if weighed and abs(sum(masses) - 1) > 0.01 else 1.0
    scaled = {
        "relaxation_time": first("relaxation_time", "relaxed_measurement_time", "reference_time"),
        "remnant_mass": first("remnant_mass"),
    }
    metadata: dict[str, Any] = {name: value / total for name, value in scaled.items() if value and value > 0}
    if spin := _spin(stored, ["remnant_%s"], scaled["remnant_mass"] or 0.0):
        metadata["remnant_spin"] = math.hypot(*spin)
    return parameters, metadata | object_labels(stored)


def _entries(file: Path) -> dict[str, Any]:
    text = read_bytes(file, MOST_TABLE_BYTES).decode("utf-8-sig", errors="replace")
    if file.suffix == ".json":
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


def _spin(stored: dict[str, Any], patterns: list[str], mass: float) -> list[float] | None:
    """A dimensionless spin. Early files state the angular momentum instead."""
    for pattern in patterns:
        for kind, scale in (("dimensionless_spin", 1.0), ("spin", mass * mass)):
            value = stored.get(pattern % kind)
            parts = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
            numbers = [number for part in parts if (number := as_number(part)) is not None]
            if len(numbers) == len(parts) == 3 and scale > 1e-18:
                return [number / scale for number in numbers]
    return None
