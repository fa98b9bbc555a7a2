"""The physical quantities that wavesmith knows by name, and how each behaves."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import RealArray
from wavesmith._util.inputs.spreadsheet import as_number

IN_PLANE_SPINS = ("chi1x", "chi1y", "chi2x", "chi2y")
_LABELS = ("object1", "object2", "keywords")
# chi1z, spin2_x, s1z, a1x, spin_z1, chi_z, remnant_spin_z
_SPIN_COMPONENT = re.compile(r"(?:\w+_)?(?:spin|chi|[sa](?=_?[12]))_?[12abpm]?_?(?P<axis>[xyz])_?[12]?")
_ANY_SPIN = re.compile(r"(?!remnant).*(?:spin|chi(?![a-df-oq-w])).*|[sa]_?[12]_?[xyz]?|a", re.IGNORECASE)

# Runs that were set up alike are measured to differ by up to this much.
_MASS_RATIO_NOISE = 2e-3  # a share of the ratio
_SPIN_NOISE = 2e-3
_ECCENTRICITY_NOISE = 5e-3
_ROUNDING = 1e-12


def as_vector(value: Any) -> RealArray | None:
    """Three finite numbers, from a list or from text with commas."""
    parts = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    numbers = [as_number(part) for part in parts]
    return np.array(numbers) if len(numbers) == 3 and None not in numbers else None


def varies(name: str, values: ArrayLike) -> bool:
    """Whether `values` differ by more than the numerical noise in a constant."""
    size = float(np.abs(values).max())
    noise = _ROUNDING * size
    if name == "mass_ratio":
        noise = _MASS_RATIO_NOISE * size
    elif name == "eccentricity":
        noise = _ECCENTRICITY_NOISE
    elif _SPIN_COMPONENT.fullmatch(name):
        noise = _SPIN_NOISE
    return bool(np.ptp(values) > noise)


def is_inverted(mass_ratio: float) -> bool:
    """Whether the first body is really the lighter, which at 0.9999 it is not."""
    return mass_ratio < 1 - _MASS_RATIO_NOISE


def binary_parameters(
    mass_ratio: float | None, spins: Sequence[Sequence[float] | None], eccentricity: float | None
) -> dict[str, float]:
    """Those that are known, by the package's names. Body 1 is the heavier."""
    parameters = {} if mass_ratio is None else {"mass_ratio": max(mass_ratio, 1.0)}
    for body, spin in enumerate(spins, 1):
        if spin is not None:
            parameters |= {f"chi{body}{axis}": float(part) for axis, part in zip("xyz", spin, strict=True)}
    if eccentricity is not None and eccentricity >= 0:  # -1 stands for "not measured"
        parameters["eccentricity"] = eccentricity
    return parameters


def has_spin(values: Mapping[str, Any]) -> bool:
    return any(
        _ANY_SPIN.fullmatch(name) and abs(as_number(values[name]) or 0) > _SPIN_NOISE for name in values
    )


def is_plain_black_hole_binary(values: Mapping[str, Any]) -> bool:
    """Whether the run is stated to be of two black holes, with neither eccentricity nor precession."""
    small = (as_number(values.get(name)) for name in ("eccentricity", *IN_PLANE_SPINS))
    are_holes = values.get("object1") == values.get("object2") == "BH"
    return are_holes and all(value is not None and abs(value) < 0.01 for value in small)


def with_spins_reflected(values: Mapping[str, Any]) -> dict[str, Any]:
    """A spin is an axial vector, so a mirror in the x-z plane keeps only its y component."""

    def changes_sign(name: str, value: Any) -> bool:
        component = _SPIN_COMPONENT.fullmatch(name)
        return component is not None and component["axis"] != "y" and isinstance(value, int | float)

    return {name: 0.0 - value if changes_sign(name, value) else value for name, value in values.items()}


def object_labels(stored: Mapping[str, Any]) -> dict[str, str]:
    """What a file says its two bodies are, so that the audit holds only black holes to their rules."""
    texts = {name: stored[name] for name in _LABELS if isinstance(stored.get(name), str)}
    return {name: text.strip().upper() for name, text in texts.items() if text.strip()}
