"""Choosing the extraction radius, and measuring how much the choice matters."""

from collections.abc import Callable, Sequence

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith.catalog.run import Run, finite_part
from wavesmith.waveform.modes import power

# Shares of the peak at the end of a run.
_RUNG_DOWN = 0.03  # above the noise floor of ordinary runs, below a cut-off ringdown
_FADED = 1e-3
_RINGDOWN_LASTS_M = 100.0
_JUNK_LASTS_M = 60.0
_SAME_MERGER_M = 30.0  # in retarded time, between two radii

_HOLDS_MERGER, _HOLDS_RINGDOWN, _HOLDS_ALL = 1, 2, 3


def stored_radius(where: object, radii: Sequence[float], wanted: float) -> float:
    """The one of `radii` that `wanted` names; file names round them to two decimals."""
    nearest = min(radii, key=lambda radius: abs(radius - wanted))
    if not abs(nearest - wanted) <= 0.006:
        raise InputError(f"{where}: has no extraction radius {wanted:g}. Choose one of {listed(radii)}.")
    return nearest


def listed(radii: Sequence[float]) -> str:
    return ", ".join(f"{radius:g}" for radius in radii)


def read_at_best_radius(radii: Sequence[float], read: Callable[[float], list[Run]]) -> list[Run]:
    """The runs at the outermost of the rising `radii` that holds as much of the ringdowns as any does."""
    best = read(radii[-1])
    if len(radii) == 1 or all(_completeness(run) == _HOLDS_ALL for run in best):
        return best
    # The innermost radius sees furthest, so it tells a merger from the junk that precedes it.
    innermost = read(radii[0])

    def score(runs: list[Run]) -> float:
        return sum(_completeness(run, inner) for run, inner in zip(runs, innermost, strict=True))

    best_score, reachable = score(best), score(innermost)
    for radius in reversed(radii[:-1]):
        if best_score >= reachable:
            break
        runs = innermost if radius == radii[0] else read(radius)
        if (runs_score := score(runs)) > best_score:
            best, best_score = runs, runs_score
    return best


def radii_to_extrapolate(where: object, radii: Sequence[float], outermost: float | None) -> list[float]:
    """The radii inside `outermost`, less those so close to the source that they would spoil the fit."""
    inner = [radius for radius in radii if outermost and radius < outermost]
    if not inner or not outermost:
        raise InputError(
            f"{where}: extrapolation needs two radii that hold the ringdown, and of {listed(radii)} only "
            f"{outermost:g} does. Leave the radius out."
        )
    return [radius for radius in inner if radius >= min(outermost / 4, inner[-1])]


def _completeness(run: Run, reference: Run | None = None) -> float:
    """How much of the signal reached this radius. `reference` is the run at one that holds the merger."""
    merger = run.merger()
    delay = merger.time - (run.light_arrives or 0.0)
    if reference is None:
        is_merger = delay > _JUNK_LASTS_M
    else:
        is_merger = delay > reference.merger().time - (reference.light_arrives or 0.0) - _SAME_MERGER_M
    if not is_merger:
        return 0
    ringdown_share = min((run.times[-1] - merger.time) / _RINGDOWN_LASTS_M, 1.0)
    if merger.final_level >= _RUNG_DOWN:
        return _HOLDS_MERGER + ringdown_share / 2
    return _HOLDS_ALL if merger.final_level < _FADED or ringdown_share == 1 else _HOLDS_RINGDOWN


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
        amplitude = np.abs(finite_part(other.modes[mode]))
        around_merger = other.merger(mode).time + np.arange(-60.0, 60.0, 0.5)
        return float(np.sqrt(power(np.interp(around_merger, other.times, amplitude))))

    others = [run.at_radius(radius) for radius in run.radii if radius != run.radius]
    sizes = [size(run)] + [size(other) for other in others if _is_whole(other, run)]
    return float(np.ptp(sizes) / sizes[0]) if len(sizes) > 1 and sizes[0] > 0 else None


def _is_whole(other: Run, run: Run) -> bool:
    return run.dominant_mode in other.modes and _completeness(other, run) >= _HOLDS_RINGDOWN
