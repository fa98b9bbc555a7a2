"""Measuring a fit on runs that took no part in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.surrogate.domain import ParameterSpace, Vicinity
from wavesmith.surrogate.held_out import HeldOut, amplitude_error
from wavesmith.surrogate.model import Waveforms
from wavesmith.surrogate.prepare.alignment import rises_at_merger
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.waveform.mismatches import mismatch
from wavesmith.waveform.modes import Mode, power
from wavesmith.waveform.resampling import STEP_M, even_grid, resampled

_MOST_RESIDUALS = 60


@dataclass(frozen=True, eq=False)
class Split:
    fitted: IndexArray
    tested: IndexArray


def interleaved_splits(runs: IndexArray, folds: int) -> list[Split]:
    """Runs come in the order of their parameters, so that taking every nth never opens a wide gap."""
    folds = min(folds, len(runs))
    return [Split(np.delete(runs, np.s_[fold::folds]), runs[fold::folds]) for fold in range(folds)]


def splits_for(points: RealArray, slow_to_fit: bool = False) -> list[Split]:
    """Every run in turn where they are few; then tenths; and a sample where each fit is dear."""
    count = len(points)
    runs = np.arange(count)
    if slow_to_fit:
        return interleaved_splits(runs, 5)[min(2, count - 2) :][:1]
    if lines := _grid_lines(points):
        return lines[:: -(-len(lines) // (12 if count <= 150 else 3))]
    if count > 150:
        return interleaved_splits(runs, 10)[3::4]
    return interleaved_splits(runs, count if count <= 30 else 10)


def _grid_lines(points: RealArray) -> list[Split]:
    """On a grid, a run left out alone is pinned by the lines through it, and says little about the cells.

    So whole inner lines are left out. Returns nothing for scattered runs.
    """
    splits = []
    for values in points.T:
        levels, level_of_run = np.unique(np.round(values / np.ptp(values), 4), return_inverse=True)
        if len(levels) <= len(points) / 3:
            splits += [
                Split(np.flatnonzero(level_of_run != level), np.flatnonzero(level_of_run == level))
                for level in range(1, len(levels) - 1)
            ]
    return splits


def hold_out(
    training: TrainingSet, space: ParameterSpace, splits: Sequence[Split], fits: Sequence[Waveforms]
) -> HeldOut:
    """Test each of `fits` on the runs that its split kept from it."""
    tested = np.concatenate([split.tested for split in splits])
    order = np.argsort(tested, kind="stable")
    tested = tested[order]
    predictions = [fit(training.points[split.tested]) for split, fit in zip(splits, fits, strict=True)]
    predicted = {mode: np.concatenate([each[mode] for each in predictions])[order] for mode in training.modes}
    truth = {mode: rows[tested] for mode, rows in training.modes.items()}
    extrapolated = np.concatenate([_extrapolated(space, training.points, split) for split in splits])[order]

    usable = np.arange(len(tested)) if extrapolated.all() else np.flatnonzero(~extrapolated)
    sample = usable[:: -(-len(usable) // _MOST_RESIDUALS)]
    return HeldOut(
        names=tuple(training.names[run] for run in tested),
        points=training.points[tested],
        extrapolated=extrapolated,
        mismatches={mode: mode_mismatch(training.times, predicted[mode], truth[mode]) for mode in truth},
        amplitude_errors={mode: amplitude_error(predicted[mode], truth[mode]) for mode in truth},
        residual_points=training.points[tested[sample]],
        residuals={mode: (truth[mode] - predicted[mode])[sample].astype(np.complex64) for mode in truth},
    )


def mode_mismatch(times: RealArray, predicted: ComplexArray, truth: ComplexArray) -> RealArray:
    """On the grid on which mismatches are defined. NaN where symmetry makes the mode vanish."""
    if not np.isclose(times[1] - times[0], STEP_M):
        grid = even_grid(times[0], times[-1])
        predicted, truth = resampled(times, predicted, grid), resampled(times, truth, grid)
    return np.where(power(truth) > 0, mismatch(predicted, truth), np.nan)


def noise_modes(training: TrainingSet, held_out: HeldOut) -> set[Mode]:
    """Weak modes that do not rise at the merger, and that other runs say nothing about."""
    sample = [np.flatnonzero((training.points == point).all(axis=1))[0] for point in held_out.residual_points]
    dominant_power = power(training.modes[training.dominant][sample]).sum()
    return {
        mode
        for mode, rows in training.modes.items()
        if power(rows[sample]).sum() < min(0.01 * dominant_power, power(held_out.residuals[mode]).sum() / 0.8)
        and rises_at_merger(training.times, rows).mean() < 0.5
    }


def _extrapolated(space: ParameterSpace, points: RealArray, split: Split) -> BoolArray:
    """A vicinity reaches beyond the runs, so there the model extrapolates too, and every run counts."""
    fitted, tested = points[split.fitted], points[split.tested]
    if isinstance(space.domain, Vicinity):
        return np.zeros(len(tested), bool)
    with suppress(InputError):  # the remaining runs may span no volume
        if np.ptp(fitted, axis=0).all():
            return ~ParameterSpace.around(space.names, fitted, space.periods).contains(tested)
    return np.ones(len(tested), bool)
