"""Joining the pieces of a time series, and putting a run's modes on one time axis."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.errors import InputError
from wavesmith.waveform.modes import Mode


def join_restarts(pieces: Sequence[RealArray]) -> RealArray:
    """Rows of (t, ...) in the order written, with rising times. Where spans overlap, the later wins."""
    rows = np.concatenate(pieces)
    stretches = np.split(rows, np.flatnonzero(np.diff(rows[:, 0]) <= 0) + 1)
    joined = stretches[0]
    for stretch in stretches[1:]:
        # A restart may print the same time with other rounding.
        slack = 1e-9 * max(abs(stretch[-1, 0]), 1.0)
        before, after = np.searchsorted(joined[:, 0], [stretch[0, 0] - slack, stretch[-1, 0] + slack])
        joined = np.concatenate([joined[:before], stretch, joined[after:]])
    return joined


def on_shared_times(path: Path, rows: Mapping[Mode, RealArray]) -> tuple[RealArray, dict[Mode, ComplexArray]]:
    """Each mode's rows of (t, Re, Im), kept at the times that all modes have."""
    axes = [columns[:, 0] for columns in rows.values()]
    times = axes[0] if all(np.array_equal(axis, axes[0]) for axis in axes) else reduce(np.intersect1d, axes)
    if len(times) < 2:
        raise InputError(f"{path}: its modes share fewer than two times. Check that the run wrote output.")
    modes = {}
    for mode, columns in sorted(rows.items()):
        kept = columns if len(columns) == len(times) else columns[np.searchsorted(columns[:, 0], times)]
        modes[mode] = kept[:, 1] + 1j * kept[:, 2]
    return np.array(times, dtype=float), modes
