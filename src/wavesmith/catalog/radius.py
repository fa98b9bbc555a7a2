"""Choosing the extraction radius, and measuring how much the choice matters."""

from collections.abc import Callable, Sequence

import numpy as np

from wavesmith.catalog.run import Run
from wavesmith.errors import InputError
from wavesmith.waveform.modes import power

_RUNG_DOWN = 0.03  # of the peak: above the noise floor of ordinary runs, below a cut-off ringdown


def stored_radius(where: object, radii: Sequence[float], wanted: float) -> float:
    """The one of `radii` that `wanted` names; file names round them to two decimals."""
    if not radii:
        raise InputError(f"{where}: offers no choice of extraction radius. Leave the radius out.")
    nearest = min(radii, key=lambda radius: abs(radius - wanted))
    if not abs(nearest - wanted) <= 0.006:
        listed = ", ".join(f"{radius:g}" for radius in radii)
        raise InputError(f"{where}: has no extraction radius {wanted:g}. Choose one of {listed}.")
    return nearest


def read_at_best_radius(radii: Sequence[float], read: Callable[[float], list[Run]]) -> list[Run]:
    """The runs at the outermost radius at which as many have rung down as at any radius."""
    best: list[Run] = []
    most_rung_down = -1
    for radius in sorted(radii, reverse=True):
        runs = read(radius)
        rung_down = sum(run.merger().final_level < _RUNG_DOWN for run in runs) if len(radii) > 1 else 0
        if rung_down > most_rung_down:
            best, most_rung_down = runs, rung_down
        if rung_down == len(runs):
            break
    return best


def neighbouring_radius(run: Run) -> Run | None:
    """The same run at the next radius inwards (outwards from the innermost), where there is one."""
    if run.at_radius is None or run.radius not in run.radii or len(run.radii) < 2:
        return None
    return run.at_radius(run.radii[abs(run.radii.index(run.radius) - 1)])


def radius_spread(run: Run) -> float | None:
    """The range of the dominant mode's size around the merger over the radii, as a share of this run's."""
    if run.at_radius is None or len(run.radii) < 2:
        return None
    mode = run.dominant_mode

    def size(other: Run) -> float:
        around_merger = other.merger(mode).time + np.arange(-60.0, 60.0, 0.5)
        return float(np.sqrt(power(np.interp(around_merger, other.times, np.abs(other.modes[mode])))))

    others = [run.at_radius(radius) for radius in run.radii if radius != run.radius]
    sizes = [size(run)] + [size(other) for other in others if _is_whole(other, run)]
    return float(np.ptp(sizes) / sizes[0]) if len(sizes) > 1 and sizes[0] > 0 else None


def _is_whole(other: Run, run: Run) -> bool:
    mode = run.dominant_mode
    return mode in other.modes and other.merger(mode).final_level < _RUNG_DOWN
