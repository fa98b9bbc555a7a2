"""Refusing a run whose size is impossible in units of M, as after a factor of r or M too many.

Each mode radiates E = (1 / 16 pi) times the integral of |dh/dt|^2, and no source radiates more than its mass.
"""

from collections.abc import Sequence

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith.catalog.record import RunRecord, finite_part
from wavesmith.waveform.modes import label, power

# Noise and drift inflate the energy, so the peak must be far too high as well.
_USUAL_PEAK = {"strain": 0.4, "psi4": 0.07}  # of two equal black holes
_HIGHEST_PEAK = {"strain": 2.0, "psi4": 1.2}
_ROUNDING = 1e-15
_AT_A_DETECTOR = (1e-27, 1e-19)  # one run alone may also be the rounding of an exact null
_NAMES = {"strain": "r h / M", "psi4": "r M psi4"}


def check_sizes(runs: Sequence[RunRecord]) -> None:
    """A run that blew up, or a silent one among others, is left for the audit to report."""
    scaled = [run for run in runs if run.units == "M"]
    peaks = [float(np.abs(finite_part(run.modes[run.dominant_mode])).max()) for run in scaled]
    for run, peak in zip(scaled, peaks, strict=True):
        if peak > _HIGHEST_PEAK[run.quantity] and _outshines_its_mass(run):
            raise InputError(
                f"{_stated(run, peak)}, so it would radiate more than its own mass. "
                f"{_likely_cause(run, peak)}"
            )
    least, most = _AT_A_DETECTOR if len(peaks) == 1 else (0.0, _ROUNDING)
    if least < max(peaks, default=0.0) < most:
        raise InputError(
            f"{_stated(scaled[int(np.argmax(peaks))], max(peaks))}. It is probably the signal at a detector: "
            "scale it by the distance and the mass, with G = c = 1."
        )


def _stated(run: RunRecord, peak: float) -> str:
    return (
        f"{run.path or run.name}: read as {_NAMES[run.quantity]}, mode {label(run.dominant_mode)} peaks at "
        f"{peak:.3g}, where two equal black holes reach {_USUAL_PEAK[run.quantity]}"
    )


def _outshines_its_mass(run: RunRecord) -> bool:
    """Whether a smooth signal, and not a spike, noise or a final blow-up, carries more energy than M."""
    series = finite_part(run.modes[run.dominant_mode])
    kept = np.flatnonzero(series)
    if len(kept) < 20:
        return False
    size = np.abs(series[kept])
    series, steps = series[kept] - series[kept].mean(), np.diff(run.times[kept])
    began_sound = np.median(size[: len(size) // 4]) < _HIGHEST_PEAK[run.quantity]
    ends_loud = size[-max(len(size) // 100, 5) :].max() > 0.5 * size.max()
    is_rough = power(np.diff(series)) > power(series)
    is_brief = steps[size[1:] > 0.2 * size.max()].sum() < 10
    if is_rough or is_brief or (began_sound and ends_loud):
        return False
    squared, squared_rate = power(series[1:] * np.sqrt(steps)), power(np.diff(series) / np.sqrt(steps))
    # For psi4, the Cauchy-Schwarz inequality bounds the integral from below, with no integration in time.
    with np.errstate(all="ignore"):
        news = squared_rate if run.quantity == "strain" else squared * (squared / squared_rate)
    return bool((2 if run.dominant_mode[1] else 1) * news / (16 * np.pi) > 1)


def _likely_cause(run: RunRecord, peak: float) -> str:
    if run.radius and 1 < run.radius < np.inf and peak / run.radius < _HIGHEST_PEAK[run.quantity]:
        return (
            f"It was probably multiplied by r = {run.radius:g} twice, since once less gives "
            f"{peak / run.radius:.3g}. Divide Re and Im by {run.radius:g}."
        )
    return (
        "It was probably multiplied by r twice, or scaled with a wrong mass. Check `adm_mass` and what the "
        "file holds, and scale it."
    )
