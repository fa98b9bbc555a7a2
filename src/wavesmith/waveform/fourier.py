"""From modes in time to strain at any frequency.

With `h(f) = integral of h(t) exp(-2 pi i f t) dt`, psi4 gives `h(f) = -psi4(f) / (2 pi f)^2`, so nothing is
integrated in time (Calderon Bustillo et al., arXiv:2205.15029). Strain is transformed through its
differences, so that a mode which ends on a memory step stays there for ever and does not ring.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit, uintp

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.compiling import compiled
from wavesmith.waveform.fft_plans import SplinePlan, fast_size, thinning_for
from wavesmith.waveform.modes import Mode, Quantity
from wavesmith.waveform.phasors import phasor
from wavesmith.waveform.resampling import ramp
from wavesmith.waveform.splines import spline_weights

_END_TAPER_M = 10.0
_TILE = 256  # frequencies at a time, so that their weights stay in the first-level cache


@dataclass(frozen=True, eq=False)
class Transform:
    """For series on a model's `times`. Frequencies are M f; spectra are `r h(f) / M^2`."""

    times: RealArray  # (time,), even, in M from the peak
    quantity: Quantity
    start_taper_m: float
    stepped: bool = False  # every mode of a strain may end on a memory step, and not only m = 0

    @cached_property
    def step_m(self) -> float:
        return float(self.times[1] - self.times[0])

    @cached_property
    def taper(self) -> RealArray:
        start, end = self.times[[0, -1]]
        fade_m = min(_END_TAPER_M, end / 4)
        return ramp((self.times - start) / self.start_taper_m) * ramp((end - self.times) / fade_m)

    def prepared(self, mode: Mode, series: ComplexArray) -> ComplexArray:
        """A mode as `spectra` takes it: tapered and, for strain, differenced."""
        if self.quantity == "psi4":
            return series * self.taper
        if mode[1] == 0 or self.stepped:
            return np.diff(series, prepend=series[..., :1]) * self.taper
        return np.diff(series * self.taper, prepend=0)

    def spectra(self, prepared: RealArray, highest_mf: float = math.inf) -> Spectra:
        """Of real rows, such as Re and Im of what `prepared` returns. They hold up to `highest_mf`."""
        thinning = thinning_for(highest_mf * self.step_m)
        if thinning not in self._plans:
            self._plans[thinning] = SplinePlan.of(len(self.times), self._at_zero, self.step_m, thinning)
        plan = self._plans[thinning]
        return Spectra(self, plan.coefficients(prepared), plan.step_mf)

    def strain_in_time(self, prepared: ComplexArray, lowest_mf: float) -> ComplexArray:
        """`r h / M` on `times`. Psi4 is integrated at the fixed frequency `lowest_mf` (arXiv:1006.1632)."""
        if self.quantity == "strain":
            return np.cumsum(prepared)
        size = fast_size(4 * len(self.times))
        angular = 2 * np.pi * np.maximum(np.abs(np.fft.fftfreq(size, self.step_m)), lowest_mf)
        return np.fft.ifft(-np.fft.fft(prepared, size) / angular**2)[: len(self.times)] * self.taper

    def to_strain(self, mf: RealArray) -> ComplexArray:
        """The factor from the spectrum of a prepared series to that of the strain; 0 at f = 0."""
        return _to_strain(mf, 1.0, *self.conversion)

    @cached_property
    def conversion(self) -> tuple[bool, float, float]:
        """What `to_strain` rests on: whether series are psi4, their step, and their sample nearest to 0."""
        return self.quantity == "psi4", self.step_m, float(self.times[self._at_zero])

    @cached_property
    def _at_zero(self) -> int:
        return int(np.abs(self.times).argmin())

    @cached_property
    def _plans(self) -> dict[int, SplinePlan]:
        return {}


@dataclass(frozen=True, eq=False)
class Spectra:
    transform: Transform
    coefficients: ComplexArray  # frequency (from one step below 0), series
    step_mf: float

    def strain(self, mf: RealArray, scale: float = 1.0) -> ComplexArray:
        """One row for each of `mf`, one column for each series. Zero past the grid's Nyquist frequency."""
        return _interpolate(self.coefficients, mf, 1 / self.step_mf, scale, *self.transform.conversion)


@compiled
def _to_strain(mf: RealArray, scale: float, from_psi4: bool, step_m: float, offset_m: float) -> ComplexArray:
    factors = np.empty(len(mf), np.complex128)
    for row in range(len(mf)):
        angular = 2 * math.pi * mf[row] if mf[row] > 0 else math.pi / step_m
        if from_psi4:
            factor = complex(-1 / angular**2)
        else:
            half_step = phasor(0.5 * step_m * angular)
            factor = complex(0.5, -0.5 * half_step.real / (half_step.imag + 1e-300))
        factors[row] = factor * (scale if mf[row] > 0 else 0.0)
    if abs(offset_m) > 1e-9:
        for row in range(len(mf)):
            factors[row] *= phasor(-2 * math.pi * offset_m * mf[row])
    return factors


@compiled
def _interpolate(
    coefficients: ComplexArray,
    mf: RealArray,
    per_mf: float,
    scale: float,
    from_psi4: bool,
    step_m: float,
    offset_m: float,
) -> ComplexArray:
    out, end = np.empty((len(mf), coefficients.shape[1]), np.complex128), len(coefficients) - 3.0
    cells, weights = np.empty(_TILE, np.uintp), np.empty((4, _TILE))
    for start in range(0, len(mf), _TILE):
        tile, rows = mf[start : start + _TILE], out[start : start + _TILE]
        factors = _to_strain(tile, scale, from_psi4, step_m, offset_m)
        # The weights come first and apart, where the compiler can work on several frequencies at once.
        for row in range(len(tile)):
            position = tile[row] * per_mf if tile[row] * per_mf < end else 0.0
            factors[row] = factors[row] if tile[row] * per_mf < end else 0.0
            cells[row] = np.int64(position)
            fraction = position - np.floor(position)
            weights[0, row], weights[1, row], weights[2, row], weights[3, row] = spline_weights(fraction)
        if out.shape[1] == 2:  # h+ and hx: knowing the count, the compiler unrolls the inner loop
            _combine(coefficients, cells, weights, factors, rows, 2)
        else:
            _combine(coefficients, cells, weights, factors, rows, out.shape[1])
    return out


@njit(inline="always")
def _combine(
    coefficients: ComplexArray,
    cells: IndexArray,
    weights: RealArray,
    factors: ComplexArray,
    out: ComplexArray,
    columns: int,
) -> None:
    for row in range(len(out)):
        at, factor = cells[row], factors[row]
        w0, w1, w2, w3 = weights[0, row], weights[1, row], weights[2, row], weights[3, row]
        for column in range(columns):
            a, b = coefficients[at, column], coefficients[at + uintp(1), column]
            c, d = coefficients[at + uintp(2), column], coefficients[at + uintp(3), column]
            out[row, column] = factor * complex(
                w0 * a.real + w1 * b.real + w2 * c.real + w3 * d.real,
                w0 * a.imag + w1 * b.imag + w2 * c.imag + w3 * d.imag,
            )
