"""The forms in which a mode can be fitted, and the SVD of each (as in Puerrer, arXiv:1402.4146)."""

from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith.surrogate.prepare.orientation import neighbour_pairs
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.waveform.modes import Mode, power

_THINNED_SAMPLES = 800  # choices need the waveform's shape, not every sample
_MOST_COMPONENTS = 60
_SMALLEST_COMPONENT = 1e-7  # of the waveform's norm


@dataclass(frozen=True, eq=False)
class RealSeries:
    """A real series for each run: Re and Im side by side, the amplitude, or the phase."""

    rows: RealArray  # (run, sample)
    stride: int
    thin: IndexArray  # the columns on which the components are found
    weight: RealArray | None = None  # turns a change of phase into a change of the waveform
    shifts: RealArray | None = None  # (2, sample): what a turn and a delay add to the phase


@dataclass(frozen=True, eq=False)
class Representation:
    parts: list[RealSeries]
    co_orbital: bool


@dataclass(frozen=True, eq=False)
class Components:
    """The coordinates `values`, as (run, component), in a basis orthonormal in the waveform's own norm.

    The first `shift_count` are a turn and a delay, which no mismatch sees. Their scatter is large.
    Mixed into the others by the SVD, it would pass for noise in all, and quadruple the mismatch.
    """

    part: RealSeries
    runs: IndexArray
    thinned_rows: RealArray
    values: RealArray
    shift_basis: RealArray

    @classmethod
    def of(cls, part: RealSeries, runs: IndexArray) -> Components:
        rows = part.rows[np.ix_(runs, part.thin)]
        weight = 1.0 if part.weight is None else part.weight
        centred = (rows - rows.mean(axis=0)) * weight
        shifts, shift_basis = np.empty((len(runs), 0)), np.empty((0, part.rows.shape[1]))
        if part.shifts is not None:
            directions, triangle = np.linalg.qr((part.shifts[:, part.thin] * weight).T)
            shifts, shift_basis = centred @ directions, np.linalg.solve(triangle.T, part.shifts)
            centred -= shifts @ directions.T
        variances, vectors = np.linalg.eigh(centred @ centred.T)
        total = len(runs) * power(rows if part.weight is None else part.weight).mean()
        significant = variances > max(_SMALLEST_COMPONENT**2 * total, 1e-14 * variances[-1])
        count = np.clip(significant.sum(), 1, min(_MOST_COMPONENTS, len(runs) - 1))
        seen = (vectors * np.sqrt(np.maximum(variances, 0)))[:, ::-1][:, :count]
        return cls(part, runs, rows, np.hstack([shifts, seen]), shift_basis)

    @property
    def shift_count(self) -> int:
        return len(self.shift_basis)

    def mean_and_basis(self, kept: IndexArray, thinned: bool = False) -> tuple[RealArray, RealArray]:
        """`kept` names the components, and includes the shifts."""
        rows = self.thinned_rows if thinned else self.part.rows[self.runs]
        shift_basis = self.shift_basis[:, self.part.thin] if thinned else self.shift_basis
        shifts, seen = np.hsplit(self.values[:, kept], [self.shift_count])
        mixing = (seen / (power(seen.T) + 1e-300)).T
        mean = rows.mean(axis=0)
        return mean, np.vstack([shift_basis, mixing @ (rows - mean) - (mixing @ shifts) @ shift_basis])


def representations(
    training: TrainingSet, mode: Mode, unit_points: RealArray, orbital_phase: RealArray | None
) -> list[Representation]:
    """Complex, then amplitude and phase; then both as seen from the orbit, where its phase is given."""
    stride = -(-len(training.times) // _THINNED_SAMPLES)
    thin = np.arange(0, len(training.times), stride)
    frames = [(training.modes[mode], False)]
    if orbital_phase is not None:
        frames.append((training.modes[mode] * np.exp(-1j * mode[1] * orbital_phase), True))
    forms = []
    for rows, co_orbital in frames:
        pairs = (2 * thin[:, None] + [0, 1]).ravel()
        cartesian = RealSeries(np.ascontiguousarray(rows).view(float), stride, pairs)
        forms.append(Representation([cartesian], co_orbital))
        # A real mode, or one that vanishes in some run, has no phase to follow.
        if rows.real.any(axis=1).all() and rows.imag.any(axis=1).all():
            amplitude, phase = np.abs(rows), _continuous_phase(training.times, rows, unit_points)
            shifts = None
            if mode == training.dominant and training.inspiral:
                shifts = np.array([np.ones(len(training.times)), _typical_rate(phase)])
            weight = amplitude[:, thin].mean(axis=0)
            parts = [RealSeries(amplitude, stride, thin), RealSeries(phase, stride, thin, weight, shifts)]
            forms.append(Representation(parts, co_orbital))
    return forms


def _typical_rate(phase: RealArray) -> RealArray:
    """The median ignores the jumps that single runs make on their noise floor."""
    return np.median(np.gradient(phase[:: -(-len(phase) // 30)], axis=1), axis=0)


def _continuous_phase(times: RealArray, rows: ComplexArray, unit_points: RealArray) -> RealArray:
    """Unwrapped in time, and at the peak from each run to its neighbour."""
    phase = np.unwrap(np.angle(rows))
    peak = np.abs(times).argmin()
    phase[0] -= 2 * np.pi * np.round(phase[0, peak] / (2 * np.pi))
    for run, neighbour in neighbour_pairs(unit_points, 0):
        phase[run] -= 2 * np.pi * np.round((phase[run, peak] - phase[neighbour, peak]) / (2 * np.pi))
    return phase
