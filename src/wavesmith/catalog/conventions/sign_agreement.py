"""Whether neighbouring runs have the same overall sign.

With (2,2) alone, a change of sign is a quarter turn about z, and harms nothing. It shows in the other modes
once the phase of (2,2) is taken out: with u = h22 / |h22|, `h_lm / u^(m/2)` for m = 0, 4, ... and
`h_lm^2 / (|h_lm| u^m)` for odd m change with the sign and not with a rotation. These, around the merger,
are a run's signature. `smoothest_signs` then finds the signs with which they vary most smoothly.
"""

from collections.abc import Sequence

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.conventions.smoothest_signs import smoothest_signs
from wavesmith.catalog.quantities import varies
from wavesmith.catalog.run import Run, SignSource, finite_part
from wavesmith.waveform.modes import Mode

_AROUND_MERGER_M = np.arange(-60.0, 60.1, 1.5)
_WINDOW = np.cos(np.pi * _AROUND_MERGER_M / 120) ** 2
_MOST_MODES = 3
_AUDIBLE = 1e-5  # of the dominant mode's power


def agreeing_signs(
    runs: Sequence[Run], known: Sequence[tuple[int, SignSource]]
) -> tuple[IndexArray, BoolArray]:
    """The factor for each run's stored modes, and if it is in doubt. `known` holds its own, or 0, and why."""
    own = np.array([sign for sign, _ in known])
    as_known = np.where(own, own, 1), np.zeros(len(own), bool)
    if len(runs) < 2 or own.all() or len({(run.quantity, run.units) for run in runs}) > 1:
        return as_known
    sources = {source for _, source in known}
    if "measured" in sources and all((4, 4) in run.modes for run in runs):
        modes = [(4, 4)]  # in an orbit it keeps its phase, whatever the spins do to the others
    else:
        modes = _telling_modes(runs)
    if not modes or not (points := _unit_points(runs)).size:
        return as_known
    signatures = np.array([_signature(run, modes) for run in runs])
    signs = smoothest_signs(points, signatures, own, may_drift=sources == {"measured", "stored"})
    if signs is None:
        raise InputError(
            "Some runs have the opposite overall sign to their neighbours, as when two codes are mixed, and "
            "the runs lie too far apart to tell which. Give each 1 or -1 in an `overall_sign` column of "
            "catalog.csv, or keyword in Python: its modes are multiplied by that."
        )
    return signs


def _unit_points(runs: Sequence[Run]) -> RealArray:
    names = [name for name in runs[0].parameters if all(name in run.parameters for run in runs)]
    columns = {name: np.array([run.parameters[name] for run in runs]) for name in names}
    scaled = [
        (values - values.min()) / np.ptp(values) for name, values in columns.items() if varies(name, values)
    ]
    return np.array(scaled).T


def _telling_modes(runs: Sequence[Run]) -> list[Mode]:
    """The loudest shared modes whose signature changes with the sign."""
    shared = set.intersection(*(set(run.modes) for run in runs))
    telling = [(ell, m) for ell, m in shared if m == 0 or (m > 0 and m % 4 != 2 and (2, 2) in shared)]
    if not telling:
        return []
    shares = np.array([[run.powers[mode] for mode in telling] for run in runs])
    shares /= np.array([[run.powers[run.dominant_mode] or 1.0] for run in runs])
    ranked = sorted(zip(np.median(shares, axis=0), telling, strict=True), reverse=True)
    return [mode for share, mode in ranked[:_MOST_MODES] if share > _AUDIBLE]


def _signature(run: Run, modes: list[Mode]) -> ComplexArray:
    """Of the modes as stored, about a centre of power that varies smoothly from run to run."""
    centre = run.merger().time
    start, end = run.times.searchsorted([centre - 130, centre + 130])
    span = slice(max(start - 1, 0), end + 1)
    times, near = (
        run.times[span],
        {mode: finite_part(run.modes[mode][span]) for mode in (run.dominant_mode, *modes)},
    )
    loudness = sum(np.abs(series) ** 2 for series in near.values())
    weight = _WINDOW * np.interp(centre + _AROUND_MERGER_M, times, loudness, 0, 0)
    grid = centre + _AROUND_MERGER_M + weight @ _AROUND_MERGER_M / (weight.sum() or 1.0)

    def sampled(mode: Mode) -> ComplexArray:
        return np.interp(
            grid, times, near[mode] if mode in near else finite_part(run.modes[mode][span]), 0, 0
        )

    orbit_rad = np.angle(sampled((2, 2))) if any(m for _, m in modes) else 0.0
    parts = []
    for mode in modes:
        series, m = sampled(mode), mode[1]
        if m:
            phase_rad = np.angle(series) - m / 2 * orbit_rad
            series = np.abs(series) * np.exp(1j * (2 * phase_rad if m % 2 else phase_rad))
        parts.append(series * _WINDOW)
    return run.sign * np.concatenate(parts)
