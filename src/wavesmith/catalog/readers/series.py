"""Joining the pieces of a time series, and putting a run's modes on one time axis."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import check_ell, check_run_size
from wavesmith.catalog.run import finite_part
from wavesmith.waveform.modes import Mode, label

_SAME_TIME = 0.02  # of a step: files round one time differently
_MOST_RESTARTS = 2000
_GAP_STEPS = 4.0
_LATEST = 1e15
_NO_TIME = 1e-12


def is_radiative(mode: Mode, where: object) -> bool:
    """Codes also write l = 0 and 1, which a field of spin weight -2 does not have."""
    check_ell(where, mode[0])
    return max(2, abs(mode[1])) <= mode[0]


def named_modes(where: object, pattern: re.Pattern[str], names: Iterable[object]) -> dict[Mode, str]:
    """The radiative modes among `names`, each with its name. The two groups of `pattern` are l and m."""
    named = [match for name in names if (match := pattern.fullmatch(str(name)))]
    return {mode: match[0] for match in named if is_radiative(mode := (int(match[1]), int(match[2])), where)}


def join_restarts(where: object, pieces: Sequence[RealArray]) -> RealArray:
    """Rows of (t, ...) in the order written, with rising times. Where spans overlap, the later wins."""
    pieces = [piece for piece in pieces if len(piece)]
    if not pieces:
        raise InputError(f"{where}: holds no rows of numbers. Check that the run wrote output.")
    stretches = [stretch for piece in pieces for stretch in _rising_stretches(where, piece)]
    joined = stretches[0]
    for stretch in stretches[1:]:
        steps = [ends[1, 0] - ends[0, 0] for ends in (joined[-2:], stretch[:2]) if len(ends) > 1]
        slack = _SAME_TIME * min(steps, default=0.0)
        before = joined[:, 0].searchsorted(stretch[0, 0] - slack, side="left")
        after = joined[:, 0].searchsorted(stretch[-1, 0] + slack, side="right")
        joined = np.concatenate([joined[:before], stretch, joined[after:]])
    return joined


def _rising_stretches(where: object, rows: RealArray) -> list[RealArray]:
    times = rows[:, 0]
    if times[0] > -_LATEST and times[-1] < _LATEST and (times[1:] > times[:-1] + _NO_TIME).all():
        return [rows]
    if not (np.abs(times) < _LATEST).all():
        raise InputError(f"{where}: has a time that is not a finite number. Remove that row.")
    rows = rows[np.append(np.abs(np.diff(times)) > _NO_TIME, True)]
    restarts = np.flatnonzero(np.diff(rows[:, 0]) < 0) + 1
    if len(restarts) > min(_MOST_RESTARTS, max(len(rows) // 5, 3)):
        raise InputError(f"{where}: its first column goes back {len(restarts)} times. It must be the time.")
    return np.split(rows, restarts)


def on_shared_times(path: Path, rows: Mapping[Mode, RealArray]) -> tuple[RealArray, dict[Mode, ComplexArray]]:
    """Each mode's rows of (t, Re, Im), matched by time.

    Stray rows that only some modes have are dropped. Where the modes differ by more, the loudest sets
    the times, and the others are interpolated, or NaN where they have no data.
    """
    check_run_size(path, max(map(len, rows.values())), len(rows))
    for mode, columns in rows.items():
        if len(columns) < 2:
            raise InputError(
                f"{path}: mode {label(mode)} has one time only. Check that the run wrote output."
            )
    rows = dict(sorted(rows.items()))
    times = next(iter(rows.values()))[:, 0].copy()
    if all(np.array_equal(columns[:, 0], times) for columns in rows.values()):
        return times, {mode: _complex(columns) for mode, columns in rows.items()}

    loudest = max(rows.values(), key=lambda columns: np.abs(finite_part(_complex(columns))).max())
    times = loudest[:, 0].copy()
    matches = {mode: _matching_rows(columns[:, 0], times) for mode, columns in rows.items()}
    shared = np.all([found for _, found in matches.values()], axis=0)
    if shared.sum() >= max(2, len(times) - max(10, len(times) // 50)):
        return times[shared], {
            mode: _complex(rows[mode][index[shared]]) for mode, (index, _) in matches.items()
        }
    return times, {
        mode: np.where(found, _complex(rows[mode][index]), _interpolated(rows[mode], times))
        for mode, (index, found) in matches.items()
    }


def scale(modes: Mapping[Mode, ComplexArray], factor: float) -> None:
    """In place, on modes that were just read."""
    with np.errstate(all="ignore"):  # a run that blew up is for the audit to report
        for series in modes.values():
            series *= factor


def _complex(columns: RealArray) -> ComplexArray:
    # Re and Im lie side by side in a row, so that one pass copies both.
    return np.ascontiguousarray(columns)[:, 1:3].view(complex)[:, 0].copy()


def _matching_rows(stored: RealArray, times: RealArray) -> tuple[IndexArray, BoolArray]:
    """For each of `times`, the nearest of `stored`, and whether it is the same time."""
    nearest = np.searchsorted((stored[:-1] + stored[1:]) / 2, times)
    step = np.minimum(np.gradient(stored)[nearest], np.gradient(times))
    rounding = np.finfo(np.float32).eps * np.abs(times)
    return nearest, np.abs(stored[nearest] - times) <= np.clip(rounding, 1e-3 * step, _SAME_TIME * step)


def _interpolated(columns: RealArray, times: RealArray) -> ComplexArray:
    from scipy.interpolate import CubicSpline  # slow to import, and seldom needed

    stored, values = columns[:, 0], _complex(columns)
    finite, steps = finite_part(values) == values, np.diff(stored)
    unknown = (steps > _GAP_STEPS * np.median(steps)) | ~finite[:-1] | ~finite[1:]
    interval = np.clip(np.searchsorted(stored, times) - 1, 0, len(steps) - 1)
    spline = CubicSpline(stored, finite_part(values), extrapolate=False)
    return np.where(unknown[interval], np.nan, spline(times))
