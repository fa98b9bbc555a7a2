"""What a run's parameters and metadata say about its objects."""

import re
from typing import Any, Literal

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.auditing import thresholds as limits
from wavesmith.catalog.run import Run

_MATTER_COLUMN = re.compile(r"(?i:field_mass|lambda.*|tidal.*|compactness.*|eos.*|potential)")
_BOSON_FREQUENCY = re.compile(r"omega_?[12]?")
_OBJECT_COLUMN = re.compile(r"object.*|keywords|type|system")
_MATTER_WORD = re.compile(r"\b(B?NS|NSNS|BHNS|NSBH|B?BS|ECO)\b|star|boson|proca", re.IGNORECASE)
_SPIN_COLUMN = re.compile(r".*(spin|chi|tilt|theta).*|[as]_?\d.*")
_SPIN_NAMES = ("chi{}{}", "chi_{}{}", "spin{}{}", "spin_{}{}", "s{}{}")


def described(run: Run) -> dict[str, Any]:
    return {**run.metadata, **run.parameters}


def objects_of(run: Run) -> Literal["black holes", "matter", "unknown"]:
    values = described(run)
    named = " ".join(str(value) for key, value in values.items() if _OBJECT_COLUMN.fullmatch(key.lower()))
    if _MATTER_WORD.search(named):
        return "matter"
    if "BH" in named:
        return "black holes"
    omegas = [number(run, key) or 0 for key in values if _BOSON_FREQUENCY.fullmatch(key)]
    bosons = any(limits.FASTEST_ORBIT < omega <= 1 for omega in omegas)
    if bosons or any(_MATTER_COLUMN.fullmatch(key) and values[key] for key in values):
        return "matter"
    return "black holes" if "remnant_spin" in values else "unknown"


def number(run: Run, name: str) -> float | None:
    value = run.parameters.get(name, run.metadata.get(name))
    return float(value) if isinstance(value, int | float | np.number) and np.isfinite(value) else None


def spin_vectors(run: Run) -> RealArray | None:
    """The dimensionless spins of both objects, where all six components are given."""
    for pattern in _SPIN_NAMES:
        components = [number(run, pattern.format(body, axis)) for body in "12" for axis in "xyz"]
        if None not in components:
            return np.array(components, float).reshape(2, 3)
    return None


def may_precess(run: Run) -> bool | None:
    """What the parameters say; None where they leave it open."""
    if (spins := spin_vectors(run)) is not None:
        return bool(np.abs(spins[:, :2]).max() > limits.ALIGNED_SPIN)
    hints = [name for name in run.parameters if _SPIN_COLUMN.fullmatch(name.lower()) and name[-1] != "z"]
    return None if hints or not run.parameters else False


def spin_summary(run: Run) -> dict[str, float]:
    """Mass ratio, and effective and precessing spin (arXiv:2210.07299, II); empty without spins."""
    spins, ratio = spin_vectors(run), number(run, "mass_ratio")
    if spins is None or ratio is None or ratio <= 0:
        return {}
    if ratio < 1:
        spins, ratio = spins[::-1], 1 / ratio
    in_plane = np.hypot(spins[:, 0], spins[:, 1])
    lighter_counts = (4 + 3 * ratio) / (ratio * (4 * ratio + 3))
    return {
        "mass_ratio": ratio,
        "chi_eff": float(ratio * spins[0, 2] + spins[1, 2]) / (1 + ratio),
        "chi_p": float(max(in_plane[0], lighter_counts * in_plane[1])),
    }


def coordinates(run: Run) -> dict[str, float]:
    """The parameters, with spin vectors reduced to what a rotation about z leaves alone."""
    spins = spin_vectors(run)
    if spins is None:
        return dict(run.parameters)
    in_plane = {pattern.format(body, axis) for pattern in _SPIN_NAMES for body in "12" for axis in "xy"}
    others = {name: value for name, value in run.parameters.items() if name not in in_plane}
    return others | {f"in-plane spin {body + 1}": float(np.hypot(*spins[body, :2])) for body in range(2)}
