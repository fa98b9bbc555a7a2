"""One FFT that gives a series' spectrum as a cubic spline, to be read at any frequency.

It is a non-uniform FFT: the padded transform of `h(t) / sinc(t df)^4` is the spline's coefficients, df apart.
Where only low frequencies are wanted, the series is smoothed and thinned first, for a shorter FFT. The
smoothing is divided out afterwards.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import uintp

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.compiling import compiled
from wavesmith.waveform.splines import spline_gain

_PADDING = 10  # errs by 2e-4 at the far, tapered end of the window and by 8e-6 half-way to the peak
_SAMPLES_PER_CYCLE = 3  # of the highest frequency wanted, after thinning
_MOST_THINNING = 16
_TAPS, _KAISER_BETA = 8, 16.5  # this smoothing lets 1e-6 of the higher frequencies through


@dataclass(frozen=True, eq=False)
class SplinePlan:
    gain: RealArray  # for each sample
    at_zero: int  # the sample that stands for t = 0
    taps: RealArray  # (offset, tap); one sample in `len(taps)` is kept
    size: int
    corrections: RealArray  # for each frequency, what undoes the smoothing
    step_mf: float

    @classmethod
    def of(cls, samples: int, at_zero: int, step_m: float, most_thinning: int) -> SplinePlan:
        # The frequencies are the same for any thinning, so that a spectrum does not jump with it.
        whole = fast_size(_PADDING * max(at_zero, samples - at_zero))
        allowed = range(1, min(most_thinning, max(whole // (4 * _TAPS), 1)) + 1)
        thinning = max(each for each in allowed if whole % (2 * each) == 0)
        size = whole // thinning
        # Once glibc has freed so large a block, it keeps the FFT's memory, and need not fault it in anew.
        np.empty(min(12 * size, 2**21))
        gain = step_m / spline_gain((np.arange(samples) - at_zero) / whole)
        lags = np.arange(_TAPS * thinning) - _TAPS // 2 * thinning
        window = np.kaiser(len(lags) + 1, _KAISER_BETA)[:-1] if thinning > 1 else 1.0 * (lags == 0)
        response = np.fft.rfft(np.roll(np.pad(window, (0, whole - len(lags))), lags[0]))[: size // 2 + 1].real
        taps = np.ascontiguousarray(window.reshape(_TAPS, thinning).T)
        return cls(gain, at_zero, taps, size, thinning / response, 1 / (whole * step_m))

    def coefficients(self, rows: RealArray) -> ComplexArray:
        """Shape (frequency, row). The first frequency is one step below 0."""
        rows = np.ascontiguousarray(rows)
        spectra = np.fft.rfft(_laid_out(rows, self.gain, self.at_zero, self.taps, self.size))
        return _corrected(spectra, self.corrections)


def thinning_for(highest_cycles_per_sample: float) -> int:
    return max(int(1 / max(_SAMPLES_PER_CYCLE * highest_cycles_per_sample, 1 / _MOST_THINNING)), 1)


def fast_size(at_least: float) -> int:
    """An even length with small factors only. Importing scipy.fft for its own takes 0.15 s."""
    return min(odd * 2 ** max(math.ceil(math.log2(at_least / odd)), 1) for odd in (1, 3, 5, 9, 15))


@compiled
def _laid_out(rows: RealArray, gain: RealArray, at_zero: int, taps: RealArray, size: int) -> RealArray:
    """Weighted, smoothed, thinned, and wrapped so that t = 0 comes first."""
    thinning, samples = len(taps), rows.shape[1]
    # Kept sample n lies `n - before` thinned steps from t = 0.
    before = at_zero // thinning + _TAPS // 2
    count = before + (samples - at_zero) // thinning + _TAPS // 2 + 1
    out, kept, phase = np.zeros((len(rows), size)), np.empty(count), np.empty(count + _TAPS)
    for row in range(len(rows)):
        kept[:] = 0
        for offset in range(thinning):  # each set of every `thinning`-th sample has its own taps
            ahead, first = divmod(at_zero + offset - (before + _TAPS // 2) * thinning, thinning)
            phase[:] = 0
            filled, series = phase[-ahead:], rows[row]
            for n in range(-(-(samples - first) // thinning)):
                filled[n] = series[uintp(first + n * thinning)] * gain[uintp(first + n * thinning)]
            weights = taps[offset].copy()
            for n in range(count):
                total = kept[n]
                for tap in range(_TAPS):
                    total += weights[tap] * phase[n + tap]
                kept[n] = total
        for n in range(before):
            out[row, uintp(size - before + n)] = kept[n]
        for n in range(count - before):
            out[row, n] += kept[uintp(before + n)]
    return out


@compiled
def _corrected(spectra: ComplexArray, corrections: RealArray) -> ComplexArray:
    out = np.empty((len(corrections) + 1, len(spectra)), np.complex128)
    for row in range(len(spectra)):
        for column in range(len(corrections)):
            out[column + 1, row] = spectra[row, column] * corrections[column]
        out[0, row] = out[2, row].conjugate()  # the series is real
    return out
