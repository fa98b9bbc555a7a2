"""From modes in time to strain at any frequency.

With `h(f) = integral of h(t) exp(-2 pi i f t) dt`, psi4 gives `h(f) = -psi4(f) / (2 pi f)^2`, so nothing is
integrated in time. Strain is transformed through its differences, so that a mode which ends on a memory
step stays there for ever and does not ring.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.waveform.modes import Mode, Quantity
from wavesmith.waveform.sampling import ramp
from wavesmith.waveform.splines import spline_gain, spline_weights

_END_TAPER_M = 10.0
_PADDING = 10  # errs by 2e-4 at the far, tapered end of the window and by 8e-6 half-way to the peak


@dataclass(frozen=True, eq=False)
class Transform:
    """For series on a model's `times`. Frequencies are M f; spectra are `r h(f) / M^2`."""

    times: RealArray
    quantity: Quantity
    start_taper_m: float

    @cached_property
    def step_m(self) -> float:
        return float(self.times[1] - self.times[0])

    @cached_property
    def taper(self) -> RealArray:
        fade_m = min(_END_TAPER_M, self.times[-1] / 4)
        return ramp((self.times - self.times[0]) / self.start_taper_m) * ramp(
            (self.times[-1] - self.times) / fade_m
        )

    def prepared(self, mode: Mode, series: ComplexArray) -> ComplexArray:
        """A mode as `spectra` takes it: tapered and, for strain, differenced."""
        if self.quantity == "psi4":
            return series * self.taper
        if mode[1] == 0:
            return np.diff(series, prepend=series[..., :1]) * self.taper
        return np.diff(series * self.taper, prepend=0)

    def spectra(self, prepared: RealArray) -> "Spectra":
        """Of real rows, such as the real and imaginary parts of what `prepared` returns."""
        size, gain, at_zero = self._padding
        padded = np.zeros((len(prepared), size))
        padded[:, : len(self.times) - at_zero] = prepared[:, at_zero:] * gain[at_zero:]
        padded[:, size - at_zero :] = prepared[:, :at_zero] * gain[:at_zero]
        return Spectra(self, np.ascontiguousarray(np.fft.rfft(padded).T), 1 / (size * self.step_m))

    def strain_in_time(self, prepared: ComplexArray, lowest_mf: float) -> ComplexArray:
        """`r h / M` on `times`. Psi4 is integrated with frequencies below `lowest_mf` held at it."""
        if self.quantity == "strain":
            return np.cumsum(prepared)
        size = fast_size(4 * len(self.times))
        angular = 2 * np.pi * np.maximum(np.abs(np.fft.fftfreq(size, self.step_m)), lowest_mf)
        return np.fft.ifft(-np.fft.fft(prepared, size) / angular**2)[: len(self.times)] * self.taper

    def to_strain(self, mf: RealArray) -> ComplexArray:
        """The factor from the spectrum of a prepared series to that of the strain; 0 at f = 0."""
        angular = 2 * np.pi * np.where(mf > 0, mf, 0.5 / self.step_m)
        if self.quantity == "psi4":
            factor = -1 / angular**2
        else:
            factor = 0.5 - 0.5j / np.tan(0.5 * self.step_m * angular)
        offset_m = self.times[self._padding[2]]
        return factor * (mf > 0) * (np.exp(-1j * offset_m * angular) if abs(offset_m) > 1e-9 else 1.0)

    @cached_property
    def _padding(self) -> tuple[int, RealArray, int]:
        at_zero = int(np.abs(self.times).argmin())
        size = fast_size(_PADDING * max(at_zero, len(self.times) - at_zero))
        return size, self.step_m / spline_gain((np.arange(len(self.times)) - at_zero) / size), at_zero


@dataclass(frozen=True, eq=False)
class Spectra:
    transform: Transform
    coefficients: ComplexArray  # frequency, series
    step_mf: float

    def strain(self, mf: RealArray, scale: float = 1.0) -> ComplexArray:
        """One row for each of `mf`, one column for each series. Zero past the grid's Nyquist frequency."""
        values = np.empty((len(mf), self.coefficients.shape[1]), complex)
        _interpolate(
            self.coefficients, mf / self.step_mf, self.transform.to_strain(mf) * complex(scale), values
        )
        return values


def fast_size(at_least: float) -> int:
    """An even length with small factors only. Importing scipy.fft for its own takes 0.15 s."""
    return min(odd * 2 ** max(math.ceil(math.log2(at_least / odd)), 1) for odd in (1, 3, 5, 9, 15))


@njit(cache=True, nogil=True, fastmath=True)
def _interpolate(
    coefficients: ComplexArray, positions: RealArray, factors: ComplexArray, out: ComplexArray
) -> None:
    for row in range(len(positions)):
        if positions[row] >= len(coefficients) - 2:
            out[row] = 0
            continue
        at = int(positions[row])
        w0, w1, w2, w3 = spline_weights(positions[row] - at)
        # The spectrum of a real series at -f is the conjugate of that at f.
        before, w0_imaginary = abs(at - 1), w0 if at else -w0
        for column in range(coefficients.shape[1]):
            a, b = coefficients[before, column], coefficients[at, column]
            c, d = coefficients[at + 1, column], coefficients[at + 2, column]
            out[row, column] = factors[row] * complex(
                w0 * a.real + w1 * b.real + w2 * c.real + w3 * d.real,
                w0_imaginary * a.imag + w1 * b.imag + w2 * c.imag + w3 * d.imag,
            )
